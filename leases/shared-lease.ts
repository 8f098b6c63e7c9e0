import { acquireLease, type HeldLocks, type LeasedWorkdir } from './lease.js';

/**
 * Runs a file tool's `write` under the workdir's lease. `lockDir` is the Bridge's, if there is one.
 * The kernel would refuse this process a second lock, so writes that run at the same time share one.
 */
export async function withSharedLease<T>(
  lockDir: string | undefined,
  workdir: LeasedWorkdir,
  write: () => Promise<T>,
): Promise<T> {
  const key = JSON.stringify([lockDir, workdir.slot, workdir.root]);
  const shared = leasesInUse.get(key) ?? {
    lease: acquireLease(lockDir, workdir, { kind: 'files' }),
    writers: 0,
  };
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

const leasesInUse = new Map<string, { readonly lease: HeldLocks; writers: number }>();
