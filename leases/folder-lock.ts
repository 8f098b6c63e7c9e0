// Locks on the folders themselves, which every process that can open a folder sees, whatever its
// state folder and by whichever path or mount it came.
//
// A writer takes a shared lock on its folder and on each folder above, and then looks for the locks
// of others. Of two that arrive together, at least one therefore sees the other. The range of a lock
// says who holds it, so its layout is a format that every release must keep.

import { closeSync, constants, openSync } from 'node:fs';
import { systemCodeOf } from '../contract/errors.js';
import { findLock, lockShared, type Range } from '../linux/range-lock.js';
import { foldersAbove } from './is-inside.js';

/**
 * `sole` is a task or an undo, which shares its folder with nobody. `files` is a file tool, which
 * shares it with other file tools. `marker` stands for an agent that may still be running.
 */
const KINDS = ['sole', 'marker', 'files'] as const;

export interface Writer {
  readonly kind: (typeof KINDS)[number];
  readonly taskId?: string | undefined;
}

export interface LeasedFolder {
  /** What messages call the folder. */
  readonly alias: string;
  readonly root: string;
  /** A private copy locks nothing above it, since the state folder may lie in a workdir. */
  readonly isCopy?: boolean | undefined;
  /** Folders in `root` that are locked too, for a container that mounts only one of them. */
  readonly inner?: readonly string[];
}

export interface FolderLock {
  readonly fds: readonly number[];
  /** False if the folder is gone, this user may not list it, or its file system has no locks. */
  readonly isHeld: boolean;
  /** Another writer in this folder, above it or below it. Writing is safe only if there is none. */
  readonly rival: Writer | undefined;
  /** Safe to call twice. */
  release(): void;
}

/** Who writes in a folder, without getting in the way of anybody. */
export function findWriter(folder: LeasedFolder): Pick<FolderLock, 'isHeld' | 'rival'> {
  const look = lockFolder(folder, undefined);
  look.release();
  return look;
}

/** Never waits. With no `writer`, it takes locks that nobody looks for. */
export function lockFolder(
  { root, isCopy, inner = [] }: LeasedFolder,
  writer: Writer | undefined,
): FolderLock {
  const held: { fd: number; place: Place }[] = [];
  const release = (): void => {
    for (const { fd } of held.splice(0)) closeSync(fd);
  };
  const take = (folder: string, place: Place): void => {
    const fd = openLocked(folder, writer ? rangeOf(writer, place) : ONLOOKER);
    if (fd !== undefined) held.push({ fd, place });
  };
  try {
    take(root, 'here');
    const isHeld = held.length > 0;
    for (const folder of isCopy ? [] : foldersAbove(root)) take(folder, 'below');
    const rival = findRival(held, writer);
    for (const folder of inner) take(folder, 'here');
    return { fds: held.map(({ fd }) => fd), isHeld, rival, release };
  } catch (error) {
    release();
    throw error;
  }
}

/** Where the writer is, seen from the folder that has the lock. */
const PLACES = ['here', 'below'] as const;
type Place = (typeof PLACES)[number];

const NOT_LOCKABLE = ['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'EINVAL', 'ENOLCK', 'ENOTSUP'];

function openLocked(folder: string, range: Range): number | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(folder, constants.O_RDONLY | constants.O_DIRECTORY);
    lockShared(fd, range);
    return fd;
  } catch (error) {
    if (fd !== undefined) closeSync(fd);
    if (NOT_LOCKABLE.includes(systemCodeOf(error) ?? '')) return undefined;
    throw error;
  }
}

function findRival(
  held: readonly { fd: number; place: Place }[],
  writer: Writer | undefined,
): Writer | undefined {
  // A marker comes last, because some callers go ahead despite one.
  for (const kind of ['sole', 'files', 'marker'] as const) {
    if (kind === 'files' && writer?.kind === 'files') continue;
    for (const { fd, place: ours } of held) {
      // Two writers that are both below a folder may be in different parts of it.
      for (const place of ours === 'here' ? PLACES : (['here'] as const)) {
        const start = regionOf(kind, place);
        const found = findLock(fd, { start, length: REGION });
        // A lock that starts before the region or has no end is some other program's.
        if (!found || found.start < start || found.length === 0) continue;
        return { kind, taskId: taskIdOf({ ...found, start: found.start - start }) };
      }
    }
  }
  return undefined;
}

// Each kind and place has a region. In it, a lock's start is the first half of the task's id, and
// its length is the second half plus one. An id of zeros means that the writer is no task.
const REGION = 2 ** 50;
const HALF_DIGITS = 12;
/** Lies before the first region. */
const ONLOOKER: Range = { start: 0, length: 1 };

const regionOf = (kind: Writer['kind'], place: Place): number =>
  (1 + KINDS.indexOf(kind) * PLACES.length + PLACES.indexOf(place)) * REGION;

function rangeOf({ kind, taskId = '' }: Writer, place: Place): Range {
  const [, first = '0', second = '0'] = /^agt_([\da-f]{12})([\da-f]{12})$/.exec(taskId) ?? [];
  return {
    start: regionOf(kind, place) + Number.parseInt(first, 16),
    length: Number.parseInt(second, 16) + 1,
  };
}

function taskIdOf({ start, length }: Range): string | undefined {
  if (start === 0 && length === 1) return undefined;
  const halves = [start, length - 1].map((half) => half.toString(16).padStart(HALF_DIGITS, '0'));
  return `agt_${halves.join('')}`;
}
