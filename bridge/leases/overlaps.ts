import { join } from 'node:path';
import { acquireLease, type Lease, lockSlot } from '../../files/lease.js';
import type { AgentWorkdir, BridgeSettings } from '../../settings/settings.js';

/**
 * Keeps writers out of the workdirs that hold, or lie in, this one. The locks are shared, so that
 * tasks in `src/a` and `src/b` do not exclude each other for both lying in `src`.
 */
export function holdOverlaps(settings: BridgeSettings, workdir: AgentWorkdir): () => void {
  const held: Lease[] = [];
  const release = (): void => {
    for (const lock of held) lock.release();
  };
  try {
    for (const other of settings.workdirs) {
      if (other.slot !== workdir.slot && (holds(other, workdir) || holds(workdir, other))) {
        held.push(lockSlot(settings.lockDir, other, 'shared'));
      }
    }
    return release;
  } catch (error) {
    release();
    throw error;
  }
}

const holds = (outer: AgentWorkdir, inner: AgentWorkdir): boolean =>
  join(inner.root, '/').startsWith(join(outer.root, '/'));

/** A writing task's lease. Its guard inherits the lock of the workdir itself. */
export function acquireTaskLease(settings: BridgeSettings, workdir: AgentWorkdir): Lease {
  const releaseOverlaps = holdOverlaps(settings, workdir);
  try {
    const own = acquireLease(settings.lockDir, workdir);
    return {
      fd: own.fd,
      release() {
        own.release();
        releaseOverlaps();
      },
    };
  } catch (error) {
    releaseOverlaps();
    throw error;
  }
}
