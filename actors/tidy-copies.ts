import { messageOf } from '../contract/errors.js';
import { removeLocksExcept } from '../leases/copy-workspace.js';
import type { Root } from './root.js';

type Discard = (copyId: string) => Promise<unknown>;

/** A removal that failed is tried again after this long. */
const RETRY_AFTER_MS = 600_000;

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
): (expired: readonly string[]) => void {
  const onDisk = root.store.copies.onDisk().map(({ copy_id }) => copy_id);
  removeLocksExcept(root.settings.stateDir, onDisk);
  const triedAt = new Map<string, number>();

  async function remove(id: string): Promise<void> {
    if (performance.now() - (triedAt.get(id) ?? -Infinity) < RETRY_AFTER_MS) return;
    triedAt.set(id, performance.now());
    await discard(id);
    triedAt.delete(id);
  }

  return (expired) => {
    const unfinished = root.store.copies
      .onDisk()
      .filter(({ copy_id, state }) => state !== 'ready' && !root.supervisor.isLive(copy_id));
    const spared = root.sparedCopies;
    for (const [id, until] of spared) if (until < performance.now()) spared.delete(id);
    const due = expired.filter((id) => !spared.has(id));
    for (const id of [...unfinished.map(({ copy_id }) => copy_id), ...due]) {
      remove(id).catch((error: unknown) =>
        root.log.warn('copy_not_removed', { task_id: id, cause: messageOf(error) }),
      );
    }
  };
}
