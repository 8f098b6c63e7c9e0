import { randomBytes } from 'node:crypto';
import {
  type BigIntStats,
  closeSync,
  constants,
  fstatSync,
  openSync,
  rmSync,
  unlinkSync,
} from 'node:fs';
import { type FileHandle, open, writeFile } from 'node:fs/promises';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { tryLock } from '../../linux/flock.js';
import type { SystemPath } from '../../linux/names.js';
import { forEachEntry } from '../entries.js';
import { Pacer } from '../pacer.js';

export type Content = Uint8Array | AsyncIterable<Uint8Array>;

interface Steps {
  /** The mode to create the file with, less the umask. */
  readonly mode: number;
  /** Runs after the content is written, because a write clears the setuid bit. */
  finish?(file: FileHandle): Promise<void>;
  /** Runs once the file is safely on disk. If it rejects, the file is not published. */
  beforePublish?: (() => Promise<void>) | undefined;
  /** Gives the finished file at `tempPath` its real name. */
  publish(tempPath: string): void;
}

/** Writes and syncs a file under a reserved name, then publishes it. A failure leaves nothing. */
export async function writeThroughTemp(
  directory: DirectoryHandle,
  content: Content,
  steps: Steps,
): Promise<BigIntStats> {
  await clearUnlessLargeAndJustCleared(directory);
  const tempPath = `${directory.path}/.serverfs-tmp-${randomBytes(8).toString('hex')}`;
  const file = await open(tempPath, 'wx', steps.mode);
  try {
    tryLockTemp(file.fd);
    await writeFile(file, content);
    await steps.finish?.(file);
    await file.sync();
    await steps.beforePublish?.();
    steps.publish(tempPath);
    return fstatSync(file.fd, { bigint: true });
  } catch (error) {
    rmSync(tempPath, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}

/**
 * Removes the temp files of writers that died, and tells how many entries it saw. A live writer
 * holds a lock on its temp file.
 */
export async function clearAbandonedTemps(directory: DirectoryHandle): Promise<number> {
  let entries = 0;
  await forEachEntry(directory, new Pacer(), (entry) => {
    entries += 1;
    if (entry.type === 'file' && TEMP_NAME.test(entry.name))
      clearIfAbandoned(directory.pathOf(entry.name));
  }).catch(() => {
    // A directory may be writable but not readable.
  });
  return entries;
}

/** Reading a large directory for each write would cost far more than the writes. */
async function clearUnlessLargeAndJustCleared(directory: DirectoryHandle): Promise<void> {
  const { dev, ino } = directory.stat();
  const key = `${dev}:${ino}`;
  if (justCleared.has(key) || (await clearAbandonedTemps(directory)) < LARGE_DIRECTORY) return;
  justCleared.add(key);
  setTimeout(() => justCleared.delete(key), CLEAR_AGAIN_MS).unref();
}

const justCleared = new Set<string>();
const LARGE_DIRECTORY = 1000;
const CLEAR_AGAIN_MS = 60_000;

const TEMP_NAME = /^\.serverfs-tmp-[0-9a-f]{16}$/;
const LOCK_GRACE_MS = 60_000;

function clearIfAbandoned(path: SystemPath): void {
  let fd: number | undefined;
  try {
    fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const { size, mtimeMs } = fstatSync(fd);
    // A writer locks before its first byte, so only a new, empty file may be about to be locked.
    const mayBeStarting = size === 0 && Date.now() - mtimeMs < LOCK_GRACE_MS;
    if (!mayBeStarting && tryLockTemp(fd)) unlinkSync(path);
  } catch {
    // It is another user's, or has just been published.
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** Where a file system has no locks, writes go ahead and nothing is cleared. */
function tryLockTemp(fd: number): boolean {
  try {
    return tryLock(fd);
  } catch {
    return false;
  }
}
