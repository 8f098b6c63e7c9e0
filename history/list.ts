import type { ChangeList, ListedChange, ListRequest } from '../contract/changes.js';
import { ServerFsError } from '../contract/errors.js';
import { Pacer } from '../files/pacer.js';
import { isWithin } from '../files/path.js';
import { readFolderId } from '../leases/folder-id.js';
import type { Folder } from '../settings/settings.js';
import { rethrowWorded } from './failures.js';
import type { History } from './history.js';
import { stepsOf } from './record-task.js';
import type { Change } from './store/changes.js';
import { listFiles } from './summary.js';
import { undoStateOf } from './undo/undo.js';
import { checkShown, mayShow } from './visibility.js';

const MAX_FILES_BYTES = 600;

/** The changes of a folder, newest first. The place in the list is a time, so two lists can be merged. */
export async function listChanges(
  history: History,
  folder: Folder,
  request: ListRequest,
): Promise<ChangeList> {
  const scope = checkShown(folder, request.path, request.filters);
  const isShown = mayShow(folder, request.filters);
  const folderId = readFolderId(folder.root);
  // It may have been made in this folder before that was moved.
  const isOfFolder = (change: Change): boolean =>
    change.root === folder.root || (folderId !== null && change.folderId === folderId);
  const before = request.before ? Date.parse(request.before) : Infinity;
  if (Number.isNaN(before))
    throw new ServerFsError('INVALID_REQUEST', '`before` must be the `next_before` of a page.');
  const changes: ListedChange[] = [];

  async function fill(): Promise<void> {
    const pacer = new Pacer();
    const older = (time: number) => history.changes.latestBefore(time);
    let change = older(before);
    for (; change && changes.length <= request.limit; change = older(change.madeAt)) {
      if (pacer.due) await pacer.rest();
      if (!isOfFolder(change) || !change.after || change.kind === 'copy') continue;
      const steps = (await stepsOf(history, change)).filter(({ path }) => isWithin(path, scope));
      if (steps.length === 0) continue;
      changes.push({
        change_id: change.id,
        made_at: new Date(change.madeAt).toISOString(),
        made_by: change.label ?? change.kind,
        task_id: change.taskId,
        of_change: change.parentId,
        state: change.parentId ? undefined : undoStateOf(history, change.id),
        kept: change.isPinned || undefined,
        ...listFiles(steps, isShown, MAX_FILES_BYTES),
      });
    }
  }

  if (history.exists) await history.use(fill).catch(rethrowWorded);
  return mergeLists([{ changes, next_before: null }], request.limit);
}

/** One page from the pages of two histories, such as a container's and its Bridge's. */
export function mergeLists(lists: readonly ChangeList[], limit: number): ChangeList {
  const byId = new Map(
    lists.flatMap(({ changes }) => changes).map((each) => [each.change_id, each]),
  );
  const changes = [...byId.values()]
    .sort((a, b) => (a.made_at < b.made_at ? 1 : -1))
    .slice(0, limit);
  const hasMore = byId.size > limit || lists.some(({ next_before }) => next_before !== null);
  return { next_before: hasMore ? (changes.at(-1)?.made_at ?? null) : null, changes };
}
