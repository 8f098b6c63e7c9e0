import { summariseTask } from '../../bridge/tasks/summary.js';
import { jsonBytes } from '../../bridge/tasks/text.js';
import { ServerFsError } from '../../contract/errors.js';
import { REPLY_TEXT_BYTES } from '../../contract/limits.js';
import type { MethodParams } from '../../contract/methods.js';
import type { TaskSummary } from '../../contract/tasks.js';
import { copiesUse } from '../../copies/disk-use.js';
import { isolationOf } from '../../copies/view.js';
import { ranIn } from '../../leases/workspace.js';
import type { ListedTask } from '../../persistence/task-queries.js';
import type { Handler, Root } from '../root.js';

type Params = MethodParams<'task.list'>;

export const listTasks: Handler<'task.list'> = async (root, params, signal) => {
  const { store } = root;
  // A mistyped id must not look like a task with nothing to report.
  for (const id of params.task_ids ?? []) store.tasks.get(id);
  if (params.wait_seconds > 0) await waitForAny(root, params, signal);

  const copies = copiesUse(root);
  const tasks: TaskSummary[] = [];
  let bytes = 0;
  let lastPosition = 0;
  let next_cursor: string | null = null;
  for (const listed of findTasks(root, params)) {
    if (tasks.length === params.limit || bytes > REPLY_TEXT_BYTES) {
      next_cursor = String(lastPosition);
      break;
    }
    const task = store.tasks.get(listed.task_id);
    const row = { ...summaryOf(listed), ...summariseTask(store, task), ...isolationOf(root, task) };
    tasks.push(row);
    bytes += jsonBytes(row);
    lastPosition = listed.position;
  }
  return { next_cursor, tasks, ...(copies.count > 0 && { copies }) };
};

/** Tasks that had ended before the call do not count, so the same call waits for the next one. */
async function waitForAny(
  root: Root,
  params: Params,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { store, supervisor, waits } = root;
  const ids = Array.from(findTasks(root, { ...params, status: 'active' }), (task) => task.task_id);
  const needsCaller = (id: string): boolean =>
    !supervisor.isLive(id) || store.tasks.hasPendingRequest(id);
  if (ids.length > 0)
    await waits.until(ids, () => ids.some(needsCaller), params.wait_seconds, signal);
}

function* findTasks({ store, settings }: Root, params: Params): Iterable<ListedTask> {
  const { workdir, status, id_prefix: idPrefix, task_ids: ids, within, cursor } = params;
  const folders = within && settings.workdirs.filter(({ alias }) => within.includes(alias));
  const words = params.search?.toLowerCase().match(/\S+/g);
  const before = positionOf(cursor);
  for (const task of store.tasks.list({ workdir, status, idPrefix, ids, before })) {
    if (folders && !folders.some((folder) => ranIn(task, folder))) continue;
    if (!words || mentionsAll({ ...summaryOf(task), cause: task.error_message }, words)) yield task;
  }
}

/** Times are left out, since their digits would match most numbers. */
function mentionsAll(task: TaskSummary, words: readonly string[]): boolean {
  const { created_at, completed_at, ...entry } = task;
  const texts = Object.values(entry).filter((value) => typeof value === 'string');
  const text = texts.join(' ').toLowerCase();
  return words.every((word) => text.includes(word));
}

function positionOf(cursor: string | undefined): number | undefined {
  if (cursor === undefined) return undefined;
  if (/^\d{1,15}$/.test(cursor)) return Number(cursor);
  throw new ServerFsError('INVALID_REQUEST', 'cursor: must be a next_cursor, unchanged');
}

const summaryOf = ({
  position,
  workdir_slot,
  workdir_root,
  folder_id,
  error_message,
  ...task
}: ListedTask): TaskSummary => task;
