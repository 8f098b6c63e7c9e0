// A task as a change: the whole folder is stored before it starts, and again when it has ended.

import type { UndoCoverage } from '../contract/changes.js';
import { ServerFsError } from '../contract/errors.js';
import type { Folder } from '../settings/settings.js';
import { type CaptureOptions, capture } from './capture/capture.js';
import { causeOf, HistoryFailure } from './failures.js';
import { assertRoomAt } from './limits.js';
import type { Change, Maker } from './store/changes.js';
import type { Store } from './store/store.js';
import { counted } from './summary.js';
import { compare, type Snapshot, type Step } from './tree.js';
import { leftByUndo } from './undo/rules.js';

/**
 * Gives what undo covers, if that is not all. It never rejects: diff and undo give the reason for a
 * failure. The caller holds the lease.
 */
export const beginChange = (
  history: Store,
  folder: Folder,
  maker: Maker,
  options: CaptureOptions,
): Promise<UndoCoverage | undefined> =>
  attempt(history, folder, async () => {
    const state = await take(history, folder, 'before', options);
    const coverage = state.before ? coverageAtStart(state.before) : noCoverage(state.failure);
    const isBaseline = state.before !== undefined;
    history.changes.add(folder, maker, { ...state, coverage, isBaseline, isFinished: !isBaseline });
    return coverage.reason ? coverage : undefined;
  });

/** As `beginChange`. Gives what undo covers, if that is news. */
export const endChange = (
  history: Store,
  folder: Folder,
  id: string,
  { signal, isLate }: Pick<CaptureOptions, 'signal'> & Pick<Change, 'isLate'>,
): Promise<UndoCoverage | undefined> =>
  attempt(history, folder, async () => {
    const change = history.changes.get(id);
    // A Bridge that died just after its own snapshot has left a truer one than we could take.
    if (!change?.before || change.after) return undefined;
    const state = await take(history, folder, 'after', { signal, since: change.before });
    const ended = { ...change, ...state };
    const coverage = state.after ? await coverageAtEnd(history, ended) : noCoverage(state.failure);
    history.changes.update(id, { ...state, coverage, isLate, isFinished: true });
    return coverage.reason === change.coverage?.reason ? undefined : coverage;
  });

/** What differs between the two snapshots of a change, or an error that says why one is missing. */
export function stepsOf(history: Store, { before, after, failure }: Change): Promise<Step[]> {
  if (before && after) return compare(history.objects, before.tree, after.tree);
  const reason = failure ?? 'the snapshot after it has not been taken';
  throw new ServerFsError('SNAPSHOT_UNAVAILABLE', `there is no diff and no undo: ${reason}.`);
}

const attempt = (
  history: Store,
  { alias }: Folder,
  work: () => Promise<UndoCoverage | undefined>,
) =>
  history.use(work).catch((error: unknown) => {
    history.log.warn('change_not_recorded', { workdir: alias, cause: causeOf(error) });
    return noCoverage(causeOf(error));
  });

async function take(
  history: Store,
  folder: Folder & { isAtRoot?(): boolean },
  moment: 'before' | 'after',
  options: CaptureOptions,
): Promise<Pick<Change, 'before' | 'after' | 'failure'>> {
  try {
    if (folder.isAtRoot?.() === false)
      throw new HistoryFailure('the workdir was moved or replaced');
    // The second snapshot can do without copies: undo keeps what it overwrites when the time comes.
    if (moment === 'before') assertRoomAt(history.settings.dir);
    return { [moment]: await capture(history, folder, options) };
  } catch (error) {
    const cause = options.signal?.aborted ? ABORTED : causeOf(error);
    history.log.warn('snapshot_failed', { workdir: folder.alias, cause });
    return { failure: `the snapshot ${moment} it failed, as ${cause}` };
  }
}

const ABORTED = 'it passed its time limit, or a cancel or shutdown stopped it';

// A task's view and events go to every caller, so what they say of its undo names no path.

export function coverageAtStart({ leftOut }: Pick<Snapshot, 'leftOut'>): UndoCoverage {
  if (!leftOut) return { coverage: 'whole' };
  const reason = `The snapshot leaves out ${counted(leftOut, 'path')}, too large or unreadable, where undo can restore nothing.`;
  return { coverage: 'partial', reason };
}

async function coverageAtEnd(history: Store, change: Change): Promise<UndoCoverage> {
  const { length } = leftByUndo(change, await stepsOf(history, change));
  if (length === 0) return { coverage: 'whole' };
  const reason = `Undo leaves ${counted(length, 'path')} as the task left ${length === 1 ? 'it' : 'them'}. get_agent_task_diff says more.`;
  return { coverage: 'partial', reason };
}

export const noCoverage = (cause: string | undefined): UndoCoverage => ({
  coverage: 'unavailable',
  reason: `This task has no diff and no undo: ${cause}.`,
});
