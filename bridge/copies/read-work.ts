import { ServerFsError } from '../../contract/errors.js';
import type { Workspace } from '../../leases/workspace.js';
import type { CopyRow } from '../../persistence/copies.js';
import type { SnapshotPair } from '../snapshots/compare.js';
import { isSnapshot } from '../snapshots/records.js';
import type { Store } from '../snapshots/store.js';
import { pairOf, recordOf } from '../snapshots/task-snapshots.js';
import { isDiscarded, lastKey } from './applies.js';

/**
 * The copy as it was before its first task, and as it is now or was when it was discarded. So it
 * has the work of every task that ran there. Call it inside `store.read`.
 */
export async function readWork(
  store: Store,
  copy: CopyRow,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<SnapshotPair> {
  if (isDiscarded(copy)) {
    const key = lastKey(copy.copy_id);
    if (store.records.get(key)) return pairOf(recordOf(store, key));
    throw new ServerFsError(
      'SNAPSHOT_UNAVAILABLE',
      'the private copy was removed with nothing stored that could be applied. If the task changed anything, get_agent_task_diff may still show it.',
    );
  }
  const { before } = recordOf(store, copy.copy_id);
  const after = await store.take(workspace, signal, { first: before });
  store.dropBaseline(workspace.root);
  if (isSnapshot(after)) return { before, after };
  throw new ServerFsError(
    'SNAPSHOT_UNAVAILABLE',
    `the private copy could not be read, as ${after.failure}. Its work is still there.`,
  );
}

/** Keeps the objects of both snapshots in the store, for as long as the copy's tasks are kept. */
export const keepWork = (
  store: Store,
  key: string,
  root: string,
  pair: SnapshotPair,
): Promise<void> => store.records.setOnDisk(key, { root, before: pair.before, after: pair.after });
