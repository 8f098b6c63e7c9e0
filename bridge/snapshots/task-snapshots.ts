// Takes the snapshots of a task, and finds them again.
import type { Folder } from '../../settings/settings.js';
import { isBuildOutput } from './build-output.js';
import type { SnapshotPair } from './compare.js';
import { coverageAtEnd, coverageAtStart, noCoverage } from './coverage.js';
import { causeOf, unavailable } from './failures.js';
import { isSnapshot, type Snapshot, type TaskRecord } from './records.js';
import type { Store, TakeOptions } from './store.js';
import type { TaskChanges } from './task-changes.js';

export async function captureBefore(
  store: Store,
  folder: Folder,
  taskId: string,
  signal: AbortSignal,
  hints: TakeOptions,
): Promise<void> {
  const before = await store.take(folder, signal, hints);
  const coverage = coverageAtStart(before, store.limits);
  store.records.set(taskId, { root: folder.root, before, coverage });
}

/** `recovery` is given where the Bridge died, and this snapshot comes late. */
export async function captureAfter(
  store: Store,
  folder: Folder,
  taskId: string,
  signal: AbortSignal,
  recovery?: { readonly agentGoneMsAgo: number | undefined },
): Promise<void> {
  const record = store.records.get(taskId);
  // A Bridge that died just after its own snapshot has left a truer one than we could take.
  if (record?.root !== folder.root || !isSnapshot(record.before) || isSnapshot(record.after))
    return;
  const after = await store.take(folder, signal, { first: record.before });
  const ago = recovery?.agentGoneMsAgo;
  const agentGoneAt = isSnapshot(after) && ago !== undefined ? after.startedAt - ago : undefined;
  const ending = { after, recovered: recovery !== undefined, agentGoneAt };
  const findings = isSnapshot(after)
    ? await store.changesOf({ ...ending, before: record.before, after }).then(
        (found) => ({ coverage: coverageAtEnd(found), isUnchanged: isUnchanged(found) }),
        (error: unknown) => ({ coverage: noCoverage(causeOf(error)) }),
      )
    : { coverage: noCoverage(afterFailed(after.failure)) };
  // A diff may have noted its own snapshot meanwhile.
  const { interim } = store.records.get(taskId) ?? record;
  store.records.set(taskId, { ...record, ...ending, interim, ...findings });
}

const isUnchanged = ({ changes, uncovered, unseen }: TaskChanges): boolean =>
  changes.length === 0 && unseen === 0 && uncovered.every(isBuildOutput);

/** The task's record, or an error that says why it has no first snapshot. */
export function recordOf(store: Store, taskId: string): TaskRecord & { before: Snapshot } {
  const record = store.records.get(taskId);
  if (!record) {
    throw unavailable('it ended before its first snapshot, or ran on a Bridge without --extras');
  }
  const { before } = record;
  if (!isSnapshot(before)) throw unavailable(`the snapshot before it failed, as ${before.failure}`);
  return { ...record, before };
}

/** The two snapshots of a task that has ended. */
export function pairOf(record: TaskRecord & { before: Snapshot }): SnapshotPair {
  const { before, after, recovered = false, agentGoneAt } = record;
  if (!after) throw unavailable('the Bridge stopped before it could take the snapshot after it');
  if (!isSnapshot(after)) throw unavailable(afterFailed(after.failure));
  return { before, after, recovered, agentGoneAt };
}

/**
 * What a page of a diff is cut from. For a task at work, the first page takes a snapshot and the
 * later ones keep to it, even if the task has ended by then.
 */
export async function pairForDiff(
  store: Store,
  folder: Folder,
  taskId: string,
  page: { readonly isFirst: boolean; readonly atWork?: { readonly signal: AbortSignal } },
): Promise<{ pair: SnapshotPair; isInterim: boolean }> {
  const record = recordOf(store, taskId);
  const { before, interim } = record;
  if (interim && !page.isFirst) return { pair: { before, after: interim }, isInterim: true };
  if (!page.atWork || record.after) {
    if (interim) store.records.set(taskId, { ...record, interim: undefined });
    return { pair: pairOf(record), isInterim: false };
  }
  const now = await store.take(folder, page.atWork.signal, { first: before });
  if (!isSnapshot(now))
    throw unavailable(`a snapshot of its work so far failed, as ${now.failure}`);
  store.records.set(taskId, { ...recordOf(store, taskId), interim: now });
  return { pair: { before, after: now }, isInterim: true };
}

const afterFailed = (failure: string): string => `the snapshot after it failed, as ${failure}`;
