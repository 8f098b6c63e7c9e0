import { acquireLease, type Lease, lockPath, type Slot } from '../lease.js';

/**
 * Runs `write` under the workdir's writer lease, if there is a Bridge to share it with. A second
 * lock from this process would be refused, so writes that overlap share one hold.
 */
export async function withSharedLease<T>(
  lockDir: string | undefined,
  workdir: Slot,
  write: () => Promise<T>,
): Promise<T> {
  if (lockDir === undefined) return write();

  const key = lockPath(lockDir, workdir.slot);
  const hold = holds.get(key) ?? { lease: acquireLease(lockDir, workdir), writers: 0 };
  holds.set(key, hold);
  hold.writers += 1;
  try {
    return await write();
  } finally {
    hold.writers -= 1;
    if (hold.writers === 0) {
      holds.delete(key);
      hold.lease.release();
    }
  }
}

const holds = new Map<string, { readonly lease: Lease; writers: number }>();
