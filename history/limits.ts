import { existsSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { HistoryFailure } from './failures.js';

const MIB = 2 ** 20;

/** What one snapshot takes. Files that git ignores have budgets of their own, so they crowd nothing out. */
export const LIMITS = {
  /** Past these, the largest files are not kept. */
  maxBytes: 1024 * MIB,
  maxIgnoredBytes: 256 * MIB,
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

export type Limits = Readonly<typeof LIMITS>;

/** What the history may still put on the disk of a folder, which need not exist yet. */
export function freeBytesAt(dir: string, limits: Limits): number {
  if (!existsSync(dir)) return freeBytesAt(dirname(dir), limits);
  const { bavail, bsize } = statfsSync(dir);
  return bavail * bsize - limits.minFreeBytes;
}

export function assertRoom(freeBytes: number, { minFreeBytes }: Limits): void {
  if (freeBytes >= 0) return;
  throw new HistoryFailure(
    `the disk of the state folder has less than ${inMib(minFreeBytes)} free`,
  );
}

export const inMib = (bytes: number): string => `${Number((bytes / MIB).toPrecision(4))} MiB`;
