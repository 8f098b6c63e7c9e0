// A workdir is blocked when its marker is there and its lock is free: the guard was killed, so
// nothing proves that the agent has stopped. Only a person or a reboot frees it.
import { accessSync, constants, lstatSync, statfsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { messageOf } from '../contract/errors.js';
import { type Lock, type LockName, lockPath, NFS_NEEDS_WRITING, tryLockFile } from './lock-file.js';
import { clearMarker, hasMarker, type Marker, readMarker, readMarkers } from './marker.js';
import { busy } from './refusals.js';

export type { LockName, Marker };

export type LockState =
  | { readonly state: 'not created' | 'not blocked' | 'held by a task' | 'blocked' }
  | { readonly state: 'unusable'; readonly path: string; readonly cause: string };

/** The tasks whose agents may be running, according to the markers. */
export const markedTaskIds = (lockDir: string): Set<string> =>
  new Set(readMarkers(lockDir).map((marker) => marker.task_id));

/**
 * The workdirs that have a marker, each under the alias in its marker. The settings may have
 * changed or dropped that alias since.
 */
export const markedWorkdirs = (lockDir: string): LockName[] =>
  readMarkers(lockDir).map(({ slot, workdir_alias }) => ({ slot, alias: workdir_alias }));

/** Finds out whether a workdir is blocked, without getting in the way of a writer. */
export function inspectLock(lockDir: string, workdir: LockName, mustExist: boolean): LockState {
  const path = lockPath(lockDir, workdir.slot);
  try {
    const stats = lstatSync(path, { throwIfNoEntry: mustExist });
    if (!stats) return { state: 'not created' };
    if (!stats.isFile()) throw new Error('it is not a regular file');
    accessSync(path, constants.R_OK);
    if (statfsSync(path).type === NFS && !isWritable(path)) throw new Error(NFS_NEEDS_WRITING);
    // Trying the lock could make a writer fail, so it is tried only if a marker stops them anyway.
    if (!hasMarker(lockDir, workdir.slot)) return { state: 'not blocked' };
    const lock = tryLockFile(lockDir, workdir);
    if (!lock) return { state: 'held by a task' };
    lock.release();
    return { state: hasMarker(lockDir, workdir.slot) ? 'blocked' : 'not blocked' };
  } catch (error) {
    return { state: 'unusable', path, cause: messageOf(error) };
  }
}

const NFS = 0x6969;

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * Frees a blocked workdir if `confirm` agrees. `confirm` is given the marker, if it can be read.
 * The lock is held throughout, so no task starts meanwhile. Throws `WORKDIR_BUSY` if a guard has
 * it.
 */
export async function unblock(
  lockDir: string,
  workdir: LockName,
  confirm: (marker: Marker | undefined) => Promise<boolean>,
): Promise<'not blocked' | 'declined' | 'freed'> {
  const lock = await takeLock(lockDir, workdir);
  try {
    if (!hasMarker(lockDir, workdir.slot)) return 'not blocked';
    if (!(await confirm(readMarker(lockDir, workdir.slot)))) return 'declined';
    clearMarker(lockDir, workdir.slot);
    return 'freed';
  } finally {
    lock.release();
  }
}

const LOCK_TRIES = 10;
const RETRY_MS = 30;

/** A writer that is being refused holds the lock for a moment, and must not pass for the guard. */
async function takeLock(lockDir: string, workdir: LockName): Promise<Lock> {
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    const lock = tryLockFile(lockDir, workdir);
    if (lock) return lock;
    await setTimeout(RETRY_MS);
  }
  throw busy(workdir.alias, readMarker(lockDir, workdir.slot)?.task_id);
}
