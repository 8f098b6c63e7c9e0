import type { BigIntStats } from 'node:fs';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import {
  type AsyncWriteOptions,
  type Content,
  isDraftName,
  removeIfAbandoned,
  writeWhole,
} from '../../linux/write-whole.js';
import { forEachEntry } from '../entries.js';
import { Pacer } from '../pacer.js';

export type { Content };

/** Writes a file of the user's whole, and first removes the drafts that killed writers left there. */
export async function writeInto(
  directory: DirectoryHandle,
  name: string,
  content: Content,
  options: AsyncWriteOptions,
): Promise<BigIntStats> {
  await clearUnlessLargeAndJustCleared(directory);
  return writeWhole(`${directory.path}/${name}`, content, options);
}

/** Removes abandoned drafts from a directory of any size, and tells how many entries it saw. */
export async function clearAbandonedTemps(directory: DirectoryHandle): Promise<number> {
  let entries = 0;
  await forEachEntry(directory, new Pacer(), ({ name, type }) => {
    entries += 1;
    if (type === 'file' && isDraftName(name)) removeIfAbandoned(directory.pathOf(name));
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
