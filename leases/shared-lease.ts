import { acquireLease } from './lease.js';
import { type Lock, type LockName, lockPath } from './lock-file.js';

/**
 * Runs a file tool's `write` under the workdir's lease, if there is a Bridge to share it with. The
 * kernel would refuse this process a second lock, so writes that run at the same time share one.
 */
export async function withSharedLease<T>(
  lockDir: string | undefined,
  workdir: LockName,
  write: () => Promise<T>,
): Promise<T> {
  if (lockDir === undefined) return write();

  const key = lockPath(lockDir, workdir.slot);
  const shared = leasesInUse.get(key) ?? { lease: acquireLease(lockDir, workdir), writers: 0 };
  leasesInUse.set(key, shared);
  shared.writers += 1;
  try {
    return await write();
  } finally {
    shared.writers -= 1;
    if (shared.writers === 0) {
      leasesInUse.delete(key);
      shared.lease.release();
    }
  }
}

const leasesInUse = new Map<string, { readonly lease: Lock; writers: number }>();
