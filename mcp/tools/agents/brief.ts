import { z } from 'zod';
import { REPLY_TEXT_BYTES } from '../../../contract/limits.js';
import { taskView } from '../../../contract/tasks.js';

export const brief = z.boolean().default(false).describe('A short reply. Use it.');

/** A task as a tool returns it. With `brief`, any field but these two may be missing. */
export const shownTask = taskView.partial().required({ task_id: true, status: true });
type ShownTask = z.output<typeof shownTask>;

/** For a reply that holds a task. Listing its fields again would cost every chat tokens. */
export const taskAfterWait = shownTask
  .pick({ task_id: true, status: true })
  .optional()
  .describe('After a wait, the task as get_agent_task gives it.');

const LAST_ACTIVITY_LENGTH = 100;
const SHORTEST_ANSWER_LENGTH = 2000;

/** What the caller said itself, and what it needs only for its records. */
const NOT_BRIEF = [
  'manifest',
  'manifest_sha256',
  'prompt',
  'workdir_alias',
  'workdir_slot',
  'profile',
  'idempotency_key',
  'created_at',
  'started_at',
  'updated_at',
  'result',
  'usage',
];
const STALE_ONCE_ENDED = ['deadline_at', 'last_activity', 'last_activity_at'];

export const showTask = (task: ShownTask, isBrief: boolean): ShownTask =>
  fitAnswer(isBrief ? briefOf(task) : task);

/** A reply that has the task under `task` if the call waited. The caller knows its prompt. */
export const withShownTask = <Reply extends { readonly task?: ShownTask | undefined }>(
  reply: Reply,
  isBrief: boolean,
): { result: Reply } => ({
  result: {
    ...reply,
    ...(reply.task && { task: showTask({ ...reply.task, prompt: undefined }, isBrief) }),
  },
});

function briefOf(task: ShownTask): ShownTask {
  const { task_id, status, last_activity: activity, undo, diff_size } = task;
  const dropped = [...NOT_BRIEF, ...(task.completed_at ? STALE_ONCE_ENDED : [])];
  const kept = Object.entries({
    ...task,
    last_activity: activity && shorten(activity, LAST_ACTIVITY_LENGTH),
    undo: undo?.reason || undo?.state ? undo : undefined,
    diff_size: diff_size?.files ? diff_size : undefined,
  }).filter(([name, value]) => !dropped.includes(name) && !isEmpty(name, value));
  return { task_id, status, ...Object.fromEntries(kept) };
}

/** The answer takes the room that the other fields leave, since it can be read in pages. */
function fitAnswer(task: ShownTask): ShownTask {
  const { final_response: answer, partial_response: lastWords, result } = task;
  const excess = JSON.stringify(task).length - REPLY_TEXT_BYTES;
  const text = answer ?? lastWords ?? '';
  if (excess <= 0 || text.length <= SHORTEST_ANSWER_LENGTH) return task;
  const share = 1 - excess / JSON.stringify(text).length;
  const length = Math.max(Math.floor(text.length * share), SHORTEST_ANSWER_LENGTH);
  if (!answer) return { ...task, partial_response: shorten(text, length) };
  return {
    ...task,
    final_response: startOf(text, length),
    final_response_truncated: true,
    ...(result && { result: { ...result, retrievable: true } }),
  };
}

const isEmpty = (name: string, value: unknown): boolean =>
  value == null || value === '' || (value === false && name.endsWith('_truncated'));

const startOf = (text: string, length: number): string =>
  text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '');

const shorten = (text: string, length: number): string =>
  text.length > length ? `${startOf(text, length)}…` : text;
