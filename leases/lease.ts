import { ServerFsError } from '../contract/errors.js';
import { type Lock, type LockName, readLockFolder, takeLock } from './lock-file.js';
import { hasMarker } from './marker.js';

/**
 * Takes the right to write in one workdir, which tasks, undo and the file tools all need. It never
 * waits: it refuses a workdir that is being written, or whose last agent may still be running.
 *
 * `overlapping` are the workdirs that contain this one or lie inside it, where writers must be kept
 * out too. Their locks are taken as shared, so that tasks in `src/a` and `src/b` can run together
 * although both lie in `src`.
 */
export function acquireLease(
  lockDir: string,
  workdir: LockName,
  overlapping: readonly LockName[] = [],
): Lock {
  const locks: Lock[] = [];
  const release = (): void => {
    for (const lock of locks.toReversed()) lock.release();
  };
  try {
    for (const other of overlapping) locks.push(takeLock(lockDir, other, 'shared'));
    const own = takeLock(lockDir, workdir);
    locks.push(own);
    assertNoMarker(lockDir, workdir);
    return { fd: own.fd, release };
  } catch (error) {
    release();
    throw error;
  }
}

function assertNoMarker(lockDir: string, { slot, alias }: LockName): void {
  if (!readLockFolder(alias, () => hasMarker(lockDir, slot))) return;
  throw new ServerFsError(
    'WORKDIR_RECOVERY_REQUIRED',
    `an agent may still be running in ${alias}. Ask the person at the server to run \`serverfs recover ${alias}\`.`,
  );
}
