import { ServerFsError } from '../../contract/errors.js';
import type { MethodResult } from '../../contract/methods.js';
import type { TaskSummary } from '../../contract/tasks.js';
import { copiesUse } from '../../copies/disk-use.js';
import { isolationOf } from '../../copies/view.js';
import { ranIn } from '../../leases/workspace.js';
import type { ListedTask } from '../../persistence/task-queries.js';
import type { Handler } from '../root.js';

export const listTasks: Handler<'task.list'> = (root, params) => {
  const { store, settings } = root;
  const { workdir, status, id_prefix: idPrefix, within, cursor, limit } = params;
  const folders = within && settings.workdirs.filter(({ alias }) => within.includes(alias));
  const words = params.search?.toLowerCase().match(/\S+/g);
  const page: ListedTask[] = [];
  const copies = copiesUse(root);
  const reply = (next_cursor: string | null): MethodResult<'task.list'> => ({
    tasks: page.map((task) => ({
      ...summaryOf(task),
      ...isolationOf(root, task),
    })),
    next_cursor,
    ...(copies.count > 0 && { copies }),
  });
  for (const task of store.tasks.list({ workdir, status, idPrefix, before: positionOf(cursor) })) {
    if (folders && !folders.some((folder) => ranIn(task, folder))) continue;
    if (words && !mentionsAll(summaryOf(task), words)) continue;
    if (page.length === limit) return reply(String(page.at(-1)?.position));
    page.push(task);
  }
  return reply(null);
};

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
  copy_id,
  ...task
}: ListedTask): TaskSummary => task;
