import { closeSync, constants, fstatSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { ServerFsError, systemCodeOf } from '../contract/errors.js';
import { slotName, WORKDIR_SLOTS } from '../contract/limits.js';
import { type LockMode, tryLock } from '../linux/flock.js';

/** Which lock file a workdir has, and what messages call it. */
export interface LockName {
  /** Every release names a lock file by its slot, so older peers take the same lock. */
  readonly slot: number;
  readonly alias: string;
}

export interface Lock {
  /** A process that inherits this descriptor keeps the lock until it exits. */
  readonly fd: number;
  /** Safe to call twice. */
  release(): void;
}

export const ALL_SLOTS = Array.from({ length: WORKDIR_SLOTS }, (_, index) => index + 1);

export const lockPath = (lockDir: string, slot: number): string =>
  join(lockDir, `${slotName(slot)}.lock`);

/** `undefined` if another has the lock. It does not look for a marker. */
export function tryLockFile(lockDir: string, name: LockName, mode?: LockMode): Lock | undefined {
  const fd = openLockFile(lockDir, name);
  let isOpen = true;
  const release = (): void => {
    if (isOpen) closeSync(fd);
    isOpen = false;
  };
  let isHeld = false;
  try {
    isHeld = readLockFolder(name.alias, () => tryLock(fd, mode));
    return isHeld ? { fd, release } : undefined;
  } finally {
    if (!isHeld) release();
  }
}

/** Runs `read`, and reports its failure as `AGENT_LOCK_UNAVAILABLE`. */
export function readLockFolder<T>(alias: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const code = systemCodeOf(error) ?? 'unreadable';
    if (code === 'EMFILE' || code === 'ENFILE') {
      throw new ServerFsError('RESOURCE_EXHAUSTED', 'too many files are open. Try again shortly.');
    }
    throw unavailable(alias, CAUSES[code] ?? code);
  }
}

export const NFS_NEEDS_WRITING = 'on NFS, only a user who may write to a lock file can lock it';

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'its file is missing',
  EBADF: NFS_NEEDS_WRITING,
  ENOLCK: 'the file system of the lock folder has no locks',
};

function openLockFile(lockDir: string, { slot, alias }: LockName): number {
  const open = (access: number): number =>
    openSync(lockPath(lockDir, slot), access | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  const fd = readLockFolder(alias, () => {
    // NFS needs the right to write. A container or another user has only the right to read.
    try {
      return open(constants.O_RDWR);
    } catch {
      return open(constants.O_RDONLY);
    }
  });
  if (fstatSync(fd).isFile()) return fd;
  closeSync(fd);
  throw unavailable(alias, 'not a regular file');
}

const unavailable = (alias: string, cause: string): ServerFsError =>
  new ServerFsError(
    'AGENT_LOCK_UNAVAILABLE',
    `the writer lock of ${alias} cannot be used (${cause}). Start or restart the Bridge, which creates it, or run \`serverfs doctor\`.`,
  );
