import { accessSync, closeSync, constants, openSync, renameSync } from 'node:fs';
import { unlink } from 'node:fs/promises';
import type { Log } from '../../contract/log.js';
import { descriptorPath, O_PATH } from '../../linux/open-beneath.js';
import { renameWithoutReplacing } from '../../linux/rename.js';
import type { Folder } from '../../settings/settings.js';
import { pathError } from '../errors.js';
import { type Opened, reopenForReading, withStats } from '../open.js';
import { assertRevision, revisionOf } from '../revision.js';
import { changeEntry, type Entry, isTaken, statOf } from './change-entry.js';
import { copyMetadata } from './metadata.js';
import { type Content, writeThroughTemp } from './temp-file.js';

/** Makes a new file, whole or not at all, and gives its revision. The umask applies to `mode`. */
export function createFile(
  folder: Folder,
  path: string,
  content: Content,
  log: Log,
  mode = 0o666,
): Promise<string> {
  return changeEntry(folder, path, 'create', log, async (entry) => {
    if (isTaken(entry)) {
      const detail = 'already exists. Choose another name, or change what is there.';
      throw pathError('PATH_ALREADY_EXISTS', folder, entry.path, detail);
    }
    const publish = (temp: string): void => renameWithoutReplacing(temp, entry.at);
    return revisionOf(await writeThroughTemp(entry.parentFd, content, { mode, publish }));
  });
}

/** Swaps a writable file at `expectedRevision` for the bytes that `produce` makes from it. */
export function replaceFile<Product extends { readonly bytes: Content }>(
  folder: Folder,
  path: string,
  expectedRevision: string,
  log: Log,
  produce: (original: Opened) => Product | Promise<Product>,
): Promise<Product & { revision: string }> {
  return changeEntry(folder, path, 'alter', log, (entry) =>
    withOriginal(entry, async (original) => {
      assertReplaceable(folder, entry.path, original, expectedRevision);
      const product = await produce(original);
      return { ...product, revision: await swap(entry, original, product.bytes) };
    }),
  );
}

/** Deletes a regular file that the server can read, and tells what it was. */
export function deleteFile(
  folder: Folder,
  path: string,
  expectedRevision: string,
  log: Log,
): Promise<{ size: number; revision: string }> {
  return changeEntry(folder, path, 'alter', log, async (entry) => {
    const stats = await withOriginal(entry, async (original) => original.stats);
    assertRevision(folder, entry.path, stats, expectedRevision);
    await unlink(entry.at);
    return { size: Number(stats.size), revision: revisionOf(stats) };
  });
}

export function assertReplaceable(
  folder: Folder,
  path: string,
  file: Opened,
  expectedRevision: string,
): void {
  assertRevision(folder, path, file.stats, expectedRevision);
  if (file.stats.nlink > 1n) {
    const detail = 'has other hard links, which would keep the old content. Write a new file.';
    throw pathError('MULTIPLE_HARDLINKS_NOT_SUPPORTED', folder, path, detail);
  }
  // A rename needs no right to the file itself, and root passes every access check.
  if ((file.stats.mode & 0o222n) === 0n) {
    const detail = 'is read-only. Ask its owner to allow writing.';
    throw pathError('ACCESS_DENIED', folder, path, detail);
  }
  accessSync(descriptorPath(file.fd), constants.W_OK);
}

async function withOriginal<T>(entry: Entry, use: (original: Opened) => Promise<T>): Promise<T> {
  const handle = withStats(openSync(entry.at, O_PATH | constants.O_NOFOLLOW));
  const original = reopenForReading(entry.folder, entry.path, handle);
  try {
    return await use(original);
  } finally {
    closeSync(original.fd);
  }
}

async function swap(entry: Entry, original: Opened, bytes: Content): Promise<string> {
  const { folder, path } = entry;
  const stats = await writeThroughTemp(entry.parentFd, bytes, {
    mode: 0o600,
    finish: (file) =>
      copyMetadata(original, file).catch(() => {
        const detail =
          "was not changed: the server's user cannot keep its owner, mode or attributes.";
        throw pathError('METADATA_PRESERVATION_FAILED', folder, path, detail);
      }),
    publish(temp) {
      assertRevision(folder, path, statOf(entry), revisionOf(original.stats));
      renameSync(temp, entry.at);
    },
  });
  return revisionOf(stats);
}
