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

/** Throws `WORKDIR_BUSY` instead of waiting. It does not look for a marker. */
export function takeLock(lockDir: string, name: LockName, mode?: LockMode): Lock {
  const fd = openLockFile(lockDir, name);
  let isHeld = true;
  const release = (): void => {
    if (isHeld) closeSync(fd);
    isHeld = false;
  };
  if (tryLock(fd, mode)) return { fd, release };
  release();
  throw new ServerFsError(
    'WORKDIR_BUSY',
    `an agent task or another writer is changing ${name.alias}. Wait for it to end, or cancel it.`,
  );
}

/** Runs `read`, and reports its failure as `AGENT_LOCK_UNAVAILABLE`. */
export function readLockFolder<T>(alias: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw unavailable(alias, systemCodeOf(error) ?? 'unreadable');
  }
}

function openLockFile(lockDir: string, { slot, alias }: LockName): number {
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const fd = readLockFolder(alias, () => openSync(lockPath(lockDir, slot), flags));
  if (fstatSync(fd).isFile()) return fd;
  closeSync(fd);
  throw unavailable(alias, 'not a regular file');
}

const unavailable = (alias: string, cause: string): ServerFsError =>
  new ServerFsError(
    'AGENT_LOCK_UNAVAILABLE',
    `the writer lock of ${alias} cannot be used (${cause}). Start the Bridge, which creates it, or run \`serverfs doctor\`.`,
  );
