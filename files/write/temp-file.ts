import type { BigIntStats } from 'node:fs';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import {
  type AsyncWriteOptions,
  type Content,
  removeAbandonedDrafts,
  writeWhole,
} from '../../linux/write-whole.js';

/** Writes a file of the user's whole, and first removes the drafts that killed writers left there. */
export function writeInto(
  directory: DirectoryHandle,
  name: string,
  content: Content,
  options: AsyncWriteOptions,
): Promise<BigIntStats> {
  clearDrafts(directory);
  return writeWhole(`${directory.path}/${name}`, content, options);
}

function clearDrafts(directory: DirectoryHandle): void {
  const { dev, ino } = directory.stat();
  const key = `${dev}:${ino}`;
  // Reading a large directory for each write would cost far more than the writes.
  if (justCleared.has(key) || removeAbandonedDrafts(directory.path) < LARGE_DIRECTORY) return;
  justCleared.add(key);
  setTimeout(() => justCleared.delete(key), CLEAR_AGAIN_MS).unref();
}

const justCleared = new Set<string>();
const LARGE_DIRECTORY = 1000;
const CLEAR_AGAIN_MS = 60_000;
