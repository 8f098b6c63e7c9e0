import type { ServerFsError } from '../contract/errors.js';
import { lockFolder, type Writer } from './folder-lock.js';
import { isInside } from './is-inside.js';
import { type Lock, type LockName, readLockFolder, tryLockFile } from './lock-file.js';
import { hasMarker, readMarker, readMarkers } from './marker.js';
import { blocked, busy, usedByAnotherServer } from './refusals.js';

export interface LeasedWorkdir extends LockName {
  readonly root: string;
}

export interface HeldLocks {
  /** A process that inherits these descriptors keeps the locks until it exits. */
  readonly fds: readonly number[];
  /** Safe to call twice. */
  release(): void;
}

/**
 * Takes the right to write in one workdir, which tasks, undo and the file tools all need. It never
 * waits: it refuses a workdir that is being written, or whose last agent may still be running.
 *
 * The locks on the folders keep out every server of this release. The lock files in `lockDir` keep
 * out older ones that share this Bridge, and show that a writer is this Bridge's.
 *
 * `overlapping` are the workdirs that contain this one or lie inside it. Their lock files are taken
 * as shared, so that tasks in `src/a` and `src/b` can run together although both lie in `src`.
 */
export function acquireLease(
  lockDir: string | undefined,
  workdir: LeasedWorkdir,
  writer: Writer = { kind: 'sole' },
  overlapping: readonly LeasedWorkdir[] = [],
): HeldLocks {
  const { alias, root } = workdir;
  const folder = readLockFolder(alias, () =>
    lockFolder(root, writer, rootsInside(root, overlapping)),
  );
  const files: Lock[] = [];
  const release = (): void => {
    for (const lock of [...files, folder]) lock.release();
  };
  try {
    if (lockDir !== undefined) {
      for (const each of [workdir, ...overlapping]) {
        const lock = tryLockFile(lockDir, each, each === workdir ? 'exclusive' : 'shared');
        if (!lock)
          throw busy(alias, folder.rival?.taskId ?? readMarker(lockDir, each.slot)?.task_id);
        files.push(lock);
        if (readLockFolder(alias, () => hasMarker(lockDir, each.slot))) throw blocked(each.alias);
      }
    }
    if (folder.rival) throw refusalFor(folder.rival, alias, lockDir);
    return { fds: [...files.map(({ fd }) => fd), ...folder.fds], release };
  } catch (error) {
    release();
    throw error;
  }
}

export const rootsInside = (root: string, workdirs: readonly LeasedWorkdir[]): string[] =>
  workdirs.map((other) => other.root).filter((other) => other !== root && isInside(other, root));

function refusalFor(rival: Writer, alias: string, lockDir: string | undefined): ServerFsError {
  const markers = lockDir === undefined || rival.kind !== 'marker' ? [] : readMarkers(lockDir);
  const ours = markers.find(({ task_id }) => task_id === rival.taskId);
  return ours ? blocked(ours.workdir_alias) : usedByAnotherServer(alias, rival);
}
