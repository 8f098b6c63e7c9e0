import { constants } from 'node:fs';
import { unlink } from 'node:fs/promises';
import type { Log } from '../../contract/log.js';
import type { Folder } from '../../settings/settings.js';
import { pathError } from '../errors.js';
import { type Opened, reopenForReading, withStats } from '../open.js';
import { assertRevision, revisionOf } from '../revision.js';
import { changeEntry, isTaken, statOf, type Target } from './change-entry.js';
import { copyMetadata } from './metadata.js';
import { type Content, writeInto } from './temp-file.js';

/** Makes a new file, whole or not at all, and gives its revision. The umask applies to `mode`. */
export function createFile(
  folder: Folder,
  path: string,
  content: Content,
  log: Log,
  mode = 0o666,
): Promise<string> {
  return changeEntry(folder, path, 'create', log, async (target) => {
    if (isTaken(target)) {
      const detail = 'already exists. Choose another name, or change what is there.';
      throw pathError('PATH_ALREADY_EXISTS', folder, target.path, detail);
    }
    return revisionOf(await writeInto(target.parent, target.name, content, { mode, isNew: true }));
  });
}

interface NewContent {
  readonly bytes: Content;
  /** Runs when only the rename is left to do. If it rejects, the file stays as it is. */
  readonly beforePublish?: () => Promise<void>;
}

/** Swaps a writable file at `expectedRevision` for the bytes that `produce` makes from it. */
export function replaceFile<Produced extends NewContent>(
  folder: Folder,
  path: string,
  expectedRevision: string,
  log: Log,
  produce: (original: Opened) => Produced | Promise<Produced>,
): Promise<Produced & { revision: string }> {
  return changeEntry(folder, path, 'alter', log, async (target) => {
    const produced = await withOriginal(target, async (original) => {
      assertReplaceable(folder, target.path, original, expectedRevision);
      return produce(original);
    });
    // Not open for reading by now, or FUSE and NFS would keep the old file under a hidden name.
    const original = withStats(target.parent.openEntry(target.name));
    try {
      assertRevision(folder, target.path, original.stats, expectedRevision);
      return { ...produced, revision: await swap(target, original, produced) };
    } finally {
      original.handle.close();
    }
  });
}

/** Deletes a regular file that the server can read, and tells what it was. */
export function deleteFile(
  folder: Folder,
  path: string,
  expectedRevision: string,
  log: Log,
): Promise<{ size: number; revision: string }> {
  return changeEntry(folder, path, 'alter', log, async (target) => {
    const stats = await withOriginal(target, async (original) => original.stats);
    assertRevision(folder, target.path, stats, expectedRevision);
    await unlink(target.systemPath);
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
  // Check the mode too: a rename ignores the file's permissions, and root passes `assertAccess`.
  if ((file.stats.mode & 0o222n) === 0n) {
    const detail = 'is read-only. Ask its owner to allow writing.';
    throw pathError('ACCESS_DENIED', folder, path, detail);
  }
  file.handle.assertAccess(constants.W_OK);
}

async function withOriginal<T>(target: Target, use: (original: Opened) => Promise<T>): Promise<T> {
  const opened = withStats(target.parent.openEntry(target.name));
  const original = reopenForReading(target.folder, target.path, opened);
  try {
    return await use(original);
  } finally {
    original.handle.close();
  }
}

async function swap(target: Target, original: Opened, content: NewContent): Promise<string> {
  const { folder, path } = target;
  const { bytes, beforePublish } = content;
  const stats = await writeInto(target.parent, target.name, bytes, {
    prepare(fd) {
      try {
        copyMetadata(original, fd);
      } catch {
        const detail =
          "was not changed: the server's user cannot keep its owner, mode or attributes.";
        throw pathError('METADATA_PRESERVATION_FAILED', folder, path, detail);
      }
    },
    async beforeRename() {
      await beforePublish?.();
      assertRevision(folder, path, statOf(target), revisionOf(original.stats));
    },
  });
  return revisionOf(stats);
}
