import { existsSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { inMib } from '../contract/limits.js';
import { HistoryFailure } from './failures.js';
import { isGitObject } from './repository.js';
import { MAX_SMALL_BYTES } from './store/objects.js';
import type { Entry } from './tree.js';

const MIB = 2 ** 20;

/** What one snapshot takes. Files that git ignores have budgets of their own, so they crowd nothing out. */
export const LIMITS = {
  /** Past these, the largest files are not kept. */
  maxBytes: 1024 * MIB,
  maxIgnoredBytes: 256 * MIB,
  /** Past this, git's large objects are kept by hard links, which are guarded while tasks run. */
  maxPackBytes: 256 * MIB,
  /** Past these, further folders are not looked into. */
  maxEntries: 250_000,
  maxIgnoredEntries: 100_000,
  /** For each folder of dependencies, cache or denied folder, which is only checked for changes. */
  maxSkippedEntries: 500_000,
  /** A snapshot must not take the room that the task and its database need. */
  minFreeBytes: 256 * MIB,
  /** What is not reached by then is left out, so that the rest is ready within the deadline. */
  maxMs: 45_000,
};

export const SIZE_KEYS = [
  'entries',
  'ignoredEntries',
  'bytes',
  'ignoredBytes',
  'packBytes',
] as const;
export type Size = Record<(typeof SIZE_KEYS)[number], number>;

/** What a snapshot may still take. `newBytes` is for the files that the store lacks. */
export type Room = Size & { newBytes: number };

/** The room that a file takes. Git's large objects have their own, and are linked once it is full. */
export function budgetOf(directory: string, { size, isIgnored }: Entry): keyof Size {
  if (size > MAX_SMALL_BYTES && isGitObject(directory)) return 'packBytes';
  return isIgnored ? 'ignoredBytes' : 'bytes';
}

/** What the history may still put on the disk of a folder, which need not exist yet. */
export function freeBytesAt(dir: string): number {
  if (!existsSync(dir)) return freeBytesAt(dirname(dir));
  const { bavail, bsize } = statfsSync(dir);
  return bavail * bsize - LIMITS.minFreeBytes;
}

export const roomAt = (dir: string): Room => ({
  entries: LIMITS.maxEntries,
  ignoredEntries: LIMITS.maxIgnoredEntries,
  bytes: LIMITS.maxBytes,
  ignoredBytes: LIMITS.maxIgnoredBytes,
  packBytes: LIMITS.maxPackBytes,
  newBytes: freeBytesAt(dir),
});

export function assertRoomAt(dir: string): void {
  const cause = `the disk of the state folder has less than ${inMib(LIMITS.minFreeBytes)} free`;
  if (freeBytesAt(dir) < 0) throw new HistoryFailure(cause);
}
