import { randomBytes } from 'node:crypto';
import { closeSync, constants, fchmodSync, fstatSync, openSync, unlinkSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

/**
 * The time now by the clock that dates the files in a directory, which on a network is not this
 * machine's. What was written before the call is dated earlier, and what is written after it is
 * not. Only where the clock ticks in whole seconds may earlier writes share this time.
 *
 * Throws if no file can be made there.
 */
export async function readFileClock(directory: string): Promise<number> {
  const fd = openNamelessFile(directory);
  try {
    const first = changedAt(fd);
    for (let tries = 0; tries < MAX_TRIES; tries += 1) {
      fchmodSync(fd, 0o600);
      const now = changedAt(fd);
      if (now > first) return now;
      await setTimeout(1);
    }
    return first;
  } finally {
    closeSync(fd);
  }
}

/** Enough for the kernel's longest tick, which is 10 ms. */
const MAX_TRIES = 12;
const O_TMPFILE = 0o20000000 | constants.O_DIRECTORY;

function openNamelessFile(directory: string): number {
  try {
    return openSync(directory, O_TMPFILE | constants.O_WRONLY, 0o600);
  } catch {
    // NFS and FUSE have no such files.
    const path = `${directory}/.serverfs-tmp-${randomBytes(8).toString('hex')}`;
    const fd = openSync(path, 'wx', 0o600);
    unlinkSync(path);
    return fd;
  }
}

const changedAt = (fd: number): number => inMilliseconds(fstatSync(fd, { bigint: true }).ctimeNs);

/** Rounds as `statusAt` does, so that equal times compare as equal. */
export const inMilliseconds = (nanoseconds: bigint): number =>
  Number(nanoseconds / 1_000_000_000n) * 1000 + Number(nanoseconds % 1_000_000_000n) / 1e6;
