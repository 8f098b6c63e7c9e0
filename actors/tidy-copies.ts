import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../contract/errors.js';
import { removeEmptyCopyDirs } from '../leases/copy-workspace.js';
import type { Root } from './root.js';

type Discard = (copyId: string) => Promise<unknown>;

/** The wait after a failed removal doubles from the first of these to the second. */
const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 600_000;

const SPARED_MS = 3_600_000;

/**
 * Keeps a copy from retention for a while. An idle Bridge still has copies that are overdue, and
 * the end of a dry run or a conflict would otherwise remove the work that is about to be applied.
 */
export const spareCopy = (root: Root, id: string): void =>
  void root.sparedCopies.set(id, performance.now() + SPARED_MS);

/**
 * Gives a function that removes the copies which are no longer anybody's: those whose making or
 * removal was cut short, and the `expired` ones, whose tasks are all past retention.
 */
export function createCopyTidier(
  root: Root,
  discard: Discard,
  stopping: AbortSignal,
): (expired: readonly string[]) => void {
  removeEmptyCopyDirs(
    root.settings.stateDir,
    root.store.copies.onDisk().map(({ copy_id }) => copy_id),
  );
  const inHand = new Set<string>();
  setMaxListeners(0, stopping);

  const findUnfinished = (): string[] =>
    root.store.copies
      .onDisk()
      .filter(({ copy_id, state }) => state !== 'ready' && !root.supervisor.isLive(copy_id))
      .map(({ copy_id }) => copy_id);

  /** Rejects if the Bridge stops first. The next one takes over. */
  async function remove(id: string, waitMs: number): Promise<void> {
    try {
      await discard(id);
    } catch (error) {
      root.log.warn('copy_not_removed', { task_id: id, cause: messageOf(error) });
      // Each try at a whole copy reads all of it, so those are kept rare.
      const pauseMs = findUnfinished().includes(id) ? waitMs : LONGEST_WAIT_MS;
      await sleep(pauseMs, undefined, { signal: stopping });
      // A copy that is still whole may have new work by now, so retention must name it again.
      if (findUnfinished().includes(id)) await remove(id, Math.min(2 * waitMs, LONGEST_WAIT_MS));
    }
  }

  return (expired) => {
    const spared = root.sparedCopies;
    for (const [id, until] of spared) if (until < performance.now()) spared.delete(id);
    const due = expired.filter((id) => !spared.has(id));
    for (const id of [...findUnfinished(), ...due]) {
      if (inHand.has(id)) continue;
      inHand.add(id);
      void Promise.allSettled([remove(id, FIRST_WAIT_MS)]).then(() => inHand.delete(id));
    }
  };
}
