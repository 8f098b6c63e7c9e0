// A task as a change: the whole folder is stored before it starts, and again when it has ended.
import type { UndoCoverage } from '../contract/changes.js';
import type { Folder } from '../settings/settings.js';
import { type CaptureOptions, capture } from './capture/capture.js';
import { causeOf, HistoryFailure, unavailable } from './failures.js';
import type { History } from './history.js';
import { inMib } from './limits.js';
import type { Change, Maker } from './store/changes.js';
import { counted } from './summary.js';
import { compare, type Snapshot, type Step } from './tree.js';
import { leftByUndo } from './undo/rules.js';

export interface TaskFolder extends Folder {
  /** False once another folder has taken its path. */
  isAtRoot?(): boolean;
}

/**
 * Gives what undo covers, if that is not all. It never rejects: diff and undo give the reason for a
 * failure. The caller holds the lease.
 */
export function beginChange(
  history: History,
  folder: TaskFolder,
  maker: Maker,
  options: CaptureOptions,
): Promise<UndoCoverage | undefined> {
  return attempt(history, folder, async () => {
    const { snapshot: before, failure } = await take(history, folder, options, 'before');
    const coverage = before ? coverageAtStart(before) : noCoverage(failure);
    history.changes.add(folder, maker, { before, failure, coverage, isFinished: !before });
    return coverage.reason ? coverage : undefined;
  });
}

/** As `beginChange`. Gives what undo covers, if that is news. */
export function endChange(
  history: History,
  folder: TaskFolder,
  id: string,
  options: CaptureOptions & { readonly isLate?: boolean },
): Promise<UndoCoverage | undefined> {
  return attempt(history, folder, async () => {
    const change = history.changes.get(id);
    // A Bridge that died just after its own snapshot has left a truer one than we could take.
    if (!change?.before || change.after) return undefined;
    const since = change.before;
    const { snapshot: after, failure } = await take(
      history,
      folder,
      { ...options, since },
      'after',
    );
    const coverage = after
      ? await coverageAtEnd(history, { ...change, after })
      : noCoverage(failure);
    history.changes.update(change, {
      after,
      failure,
      coverage,
      isLate: options.isLate,
      isFinished: true,
    });
    return coverage.reason === change.coverage?.reason ? undefined : coverage;
  });
}

/** What differs between the two snapshots of a change, or an error that says why one is missing. */
export function stepsOf(history: History, { before, after, failure }: Change): Promise<Step[]> {
  if (before && after) return compare(history.objects, before.tree, after.tree);
  throw unavailable(failure ?? 'the snapshot after it has not been taken');
}

function attempt(
  history: History,
  { alias }: Folder,
  work: () => Promise<UndoCoverage | undefined>,
): Promise<UndoCoverage | undefined> {
  return history.use(work).catch((error: unknown) => {
    history.log.warn('change_not_recorded', { workdir: alias, cause: causeOf(error) });
    return noCoverage(causeOf(error));
  });
}

async function take(
  history: History,
  folder: TaskFolder,
  options: CaptureOptions,
  moment: 'before' | 'after',
): Promise<{ snapshot?: Snapshot; failure?: string }> {
  try {
    if (folder.isAtRoot?.() === false)
      throw new HistoryFailure('the workdir was moved or replaced');
    // The second snapshot can do without copies: undo keeps what it overwrites when the time comes.
    if (moment === 'before' && history.freeBytes < 0) throw noRoom(history.limits.minFreeBytes);
    return { snapshot: await capture(history, folder, options) };
  } catch (error) {
    const cause = options.signal?.aborted ? ABORTED : causeOf(error);
    history.log.warn('snapshot_failed', { workdir: folder.alias, cause });
    return { failure: `the snapshot ${moment} it failed, as ${cause}` };
  }
}

const ABORTED = 'it passed its time limit, or a cancel or shutdown stopped it';

export const noRoom = (minFreeBytes: number): HistoryFailure =>
  new HistoryFailure(`the disk of the state folder has less than ${inMib(minFreeBytes)} free`);

// A task's view and events go to every caller, so what they say of its undo names no path.

export function coverageAtStart({ leftOut }: Pick<Snapshot, 'leftOut'>): UndoCoverage {
  if (!leftOut) return { coverage: 'whole' };
  return {
    coverage: 'partial',
    reason: `The snapshot leaves out ${counted(leftOut, 'path')}, too large or unreadable, where undo can restore nothing.`,
  };
}

async function coverageAtEnd(history: History, change: Change): Promise<UndoCoverage> {
  const { length } = leftByUndo(change, await stepsOf(history, change));
  if (length === 0) return { coverage: 'whole' };
  return {
    coverage: 'partial',
    reason: `Undo leaves ${counted(length, 'path')} as the task left ${length === 1 ? 'it' : 'them'}. get_agent_task_diff says more.`,
  };
}

export const noCoverage = (cause: string | undefined): UndoCoverage => ({
  coverage: 'unavailable',
  reason: `This task has no diff and no undo: ${cause}.`,
});
