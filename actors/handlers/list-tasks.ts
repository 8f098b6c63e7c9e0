import { jsonBytes } from '../../bridge/tasks/text.js';
import { summariseTask } from '../../bridge/tasks/view.js';
import { ServerFsError } from '../../contract/errors.js';
import { REPLY_TEXT_BYTES } from '../../contract/limits.js';
import type { MethodParams } from '../../contract/methods.js';
import type { TaskSummary } from '../../contract/tasks.js';
import { copiesUse } from '../../copies/disk-use.js';
import { isolationOf } from '../../copies/view.js';
import { ranIn } from '../../leases/workspace.js';
import type { ListedTask } from '../../persistence/tasks.js';
import { type Handler, type Root, waitForAny } from '../root.js';

type Params = MethodParams<'task.list'>;

export const listTasks: Handler<'task.list'> = async (root, params, signal) => {
  const { store } = root;
  // A mistyped id must not look like a task with nothing to report.
  for (const id of params.task_ids ?? []) store.tasks.get(id);
  if (params.wait_seconds > 0) {
    // Tasks that had ended before the call do not count, so the same call waits for the next one.
    const ids = Array.from(findTasks(root, { ...params, status: 'active' }), (t) => t.task_id);
    if (ids.length > 0) await waitForAny(root, ids, params.wait_seconds, signal);
  }

  const copies = copiesUse(root);
  const tasks: TaskSummary[] = [];
  let bytes = 0;
  let lastPosition = 0;
  let next_cursor: string | null = null;
  for (const task of findTasks(root, params)) {
    if (tasks.length === params.limit || bytes > REPLY_TEXT_BYTES) {
      next_cursor = String(lastPosition);
      break;
    }
    const row = { ...summariseTask(store, task), ...isolationOf(root, task) };
    tasks.push(row);
    bytes += jsonBytes(row);
    lastPosition = task.position;
  }
  return { next_cursor, tasks, ...(copies.count > 0 && { copies }) };
};

function* findTasks({ store, settings }: Root, params: Params): Iterable<ListedTask> {
  const { workdir, status, id_prefix: idPrefix, task_ids: ids, within, cursor } = params;
  const folders = within && settings.workdirs.filter(({ alias }) => within.includes(alias));
  const words = params.search?.toLowerCase().match(/\S+/g) ?? undefined;
  const before = positionOf(cursor);
  for (const task of store.tasks.list({ workdir, status, idPrefix, ids, words, before })) {
    if (!folders || folders.some((folder) => ranIn(task, folder))) yield task;
  }
}

function positionOf(cursor: string | undefined): number | undefined {
  if (cursor === undefined) return undefined;
  if (/^\d{1,15}$/.test(cursor)) return Number(cursor);
  throw new ServerFsError('INVALID_REQUEST', 'cursor: must be a next_cursor, unchanged');
}
