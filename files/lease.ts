import { closeSync, constants, fstatSync, lstatSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { ServerFsError, systemCodeOf } from '../contract/errors.js';
import { slotName } from '../contract/limits.js';
import { type LockMode, tryLock } from '../linux/flock.js';

export interface Slot {
  readonly slot: number;
  readonly alias: string;
}

/** The right to write in one workdir, shared by agent tasks, undo and the file tools. */
export interface Lease {
  /** A process that inherits this descriptor keeps the lease alive until it exits. */
  readonly fd: number;
  /** Safe to call twice. */
  release(): void;
}

/** Never waits. Refuses a workdir that is being written, or whose last agent may still be running. */
export function acquireLease(lockDir: string, workdir: Slot): Lease {
  const lease = lockSlot(lockDir, workdir);
  try {
    assertNoMarker(lockDir, workdir);
    return lease;
  } catch (error) {
    lease.release();
    throw error;
  }
}

/** The lock alone, for those who deal with a recovery marker themselves. */
export function lockSlot(lockDir: string, workdir: Slot, mode?: LockMode): Lease {
  const fd = openLockFile(lockDir, workdir);
  let held = true;
  const release = (): void => {
    if (held) closeSync(fd);
    held = false;
  };
  if (tryLock(fd, mode)) return { fd, release };
  release();
  throw new ServerFsError(
    'WORKDIR_BUSY',
    `an agent task or another writer is changing ${workdir.alias}. Wait for it to end, or cancel it.`,
  );
}

export const lockPath = (lockDir: string, slot: number): string =>
  join(lockDir, `${slotName(slot)}.lock`);

export const markerDir = (lockDir: string): string => join(lockDir, 'active');

export const markerPath = (lockDir: string, slot: number): string =>
  join(markerDir(lockDir), slotName(slot));

function openLockFile(lockDir: string, { slot, alias }: Slot): number {
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const fd = orUnavailable(alias, () => openSync(lockPath(lockDir, slot), flags));
  if (fstatSync(fd).isFile()) return fd;
  closeSync(fd);
  throw unavailable(alias, 'not a regular file');
}

function assertNoMarker(lockDir: string, { slot, alias }: Slot): void {
  const marker = orUnavailable(alias, () =>
    lstatSync(markerPath(lockDir, slot), { throwIfNoEntry: false }),
  );
  if (!marker) return;
  throw new ServerFsError(
    'WORKDIR_RECOVERY_REQUIRED',
    `an agent may still be running in ${alias}. Ask the person at the server to run \`serverfs recover ${alias}\`.`,
  );
}

function orUnavailable<T>(alias: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw unavailable(alias, systemCodeOf(error) ?? 'unreadable');
  }
}

const unavailable = (alias: string, cause: string): ServerFsError =>
  new ServerFsError(
    'AGENT_LOCK_UNAVAILABLE',
    `the writer lock of ${alias} cannot be used (${cause}). Start the Bridge, which creates it, or run \`serverfs doctor\`.`,
  );
