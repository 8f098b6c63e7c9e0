import type { Bridge } from '../../contract/bridge.js';
import { ServerFsError } from '../../contract/errors.js';
import { commandLine } from '../find-settings.js';

const WHOLE_ID = /^agt_[0-9a-f]{24}$/;
const MAX_NAMED = 8;

/** The id of the one task whose id starts with what was typed. `agt_` may be left off. */
export async function findTaskId(bridge: Bridge, typed: string): Promise<string> {
  const digits = typed.trim().toLowerCase().replace(/^agt_/, '');
  if (!/^[0-9a-f]{1,24}$/.test(digits)) throw notFound(typed);
  const prefix = `agt_${digits}`;
  if (WHOLE_ID.test(prefix)) return prefix;

  const page = await bridge.call('task.list', { id_prefix: prefix, limit: MAX_NAMED });
  const [first, second] = page.tasks;
  if (!first) throw notFound(typed);
  if (!second) return first.task_id;
  const named = page.tasks.map(({ task_id, status }) => `${task_id} (${status})`).join(', ');
  throw new ServerFsError(
    'INVALID_REQUEST',
    `${typed} fits several tasks: ${named}${page.next_cursor ? ' and more' : ''}. Type more of the id.`,
  );
}

const notFound = (typed: string): ServerFsError =>
  new ServerFsError(
    'AGENT_TASK_NOT_FOUND',
    `no task's id starts with ${JSON.stringify(typed)}. \`${commandLine('tasks', 'list')}\` shows them.`,
  );
