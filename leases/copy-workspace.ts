import {
  closeSync,
  constants,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { ServerFsError } from '../contract/errors.js';
import { tryLock } from '../linux/flock.js';
import { ensurePrivateDir } from '../linux/private-dir.js';
import { readBootId } from '../linux/processes.js';
import type { Lease, Workspace } from './workspace.js';

/** Holds each private copy in a folder named by its id, with its lock and marker beside it. */
export const copiesDir = (stateDir: string): string => join(stateDir, 'copies');

export const copyDir = (stateDir: string, id: string): string => join(copiesDir(stateDir), id);

/**
 * The workspace of a task that runs in a private copy of `original`. Its paths are the workdir's,
 * so filters, masks and snapshots need know nothing of copies. Its lease leaves the workdir free.
 */
export function copyWorkspace(
  original: Workspace,
  stateDir: string,
  copy: { readonly copy_id: string; readonly root_path: string },
): Workspace {
  return {
    ...original,
    root: join(copyDir(stateDir, copy.copy_id), copy.root_path),
    isAtRoot: () => true,
    acquireLease() {
      const lease = leaseCopy(stateDir, copy.copy_id);
      if (!isCopyMarked(stateDir, copy.copy_id)) return lease;
      lease.release();
      throw new ServerFsError(
        'WORKDIR_RECOVERY_REQUIRED',
        'an agent may still be running in the private copy, since its guard was killed. You can still apply its work, or discard it with force: true.',
      );
    },
  };
}

/** The lock alone, whether or not the last guard was killed. */
export function leaseCopy(stateDir: string, id: string): Lease {
  const lease = tryLeaseCopy(stateDir, id);
  if (lease) return lease;
  throw new ServerFsError(
    'WORKDIR_BUSY',
    'a task, an apply or a discard is using that private copy. Wait for it to end, or cancel it.',
  );
}

export function tryLeaseCopy(stateDir: string, id: string): Lease | undefined {
  ensurePrivateDir(copiesDir(stateDir), 'STATE_UNUSABLE');
  const fd = openSync(lockOf(stateDir, id), constants.O_RDWR | constants.O_CREAT, 0o600);
  let isHeld = true;
  const release = (): void => {
    if (isHeld) closeSync(fd);
    isHeld = false;
  };
  if (!tryLock(fd)) {
    release();
    return undefined;
  }
  const marker = { path: markerOf(stateDir, id), content: readBootId(), gid: undefined };
  return { forGuard: () => ({ fds: [fd], marker }), release };
}

/** True if a guard was killed in the copy since the machine last started. */
export function isCopyMarked(stateDir: string, id: string): boolean {
  try {
    return readFileSync(markerOf(stateDir, id), 'utf8') === readBootId();
  } catch {
    return false;
  }
}

export function removeCopyLock(stateDir: string, id: string): void {
  const marker = markerOf(stateDir, id);
  for (const path of [marker, `${marker}.tmp`, lockOf(stateDir, id)]) rmSync(path, { force: true });
}

/** A lock is made just before its copy is stored, so a killed Bridge can leave one with no copy. */
export function removeLocksExcept(stateDir: string, ids: readonly string[]): void {
  const names = existsSync(copiesDir(stateDir)) ? readdirSync(copiesDir(stateDir)) : [];
  for (const name of names.filter((each) => each.endsWith('.lock'))) {
    const id = basename(name, '.lock');
    if (!ids.includes(id)) removeCopyLock(stateDir, id);
  }
}

const lockOf = (stateDir: string, id: string): string => `${copyDir(stateDir, id)}.lock`;
const markerOf = (stateDir: string, id: string): string => `${copyDir(stateDir, id)}.marker`;
