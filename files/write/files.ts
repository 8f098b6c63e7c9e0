import { constants } from 'node:fs';
import { unlink } from 'node:fs/promises';
import type { Log } from '../../contract/log.js';
import type { Content } from '../../linux/write-whole.js';
import type { Folder } from '../../settings/settings.js';
import { pathError } from '../errors.js';
import { assertFile, type Opened, withStats } from '../open.js';
import { assertRevision, revisionOf } from '../revision.js';
import { changeEntry, isTaken, statOf, type Target } from './change-entry.js';
import { copyMetadata } from './metadata.js';
import { writeInto } from './temp-file.js';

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

export interface Replacement {
  readonly path: string;
  readonly bytes: Content;
  /** The revision that the file must be at. In a result, the one that it is at now. */
  readonly revision: string;
}

/**
 * Swaps a writable file for new bytes, and gives its new revision. `beforeRename` runs when only the
 * rename is left to do. If it rejects, the file stays as it is.
 */
export function replaceFile(
  folder: Folder,
  { path, bytes, revision }: Replacement,
  log: Log,
  beforeRename?: () => Promise<void>,
): Promise<string> {
  return changeEntry(folder, path, 'alter', log, async (target) => {
    // Not open for reading, or FUSE and NFS would keep the old file under a hidden name.
    const original = withStats(target.parent.openEntry(target.name));
    try {
      assertFile(folder, path, original.stats);
      assertReplaceable(folder, path, original, revision);
      const stats = await writeInto(target.parent, target.name, bytes, {
        prepare: (fd) => keepMetadata(target, original, fd),
        async beforeRename() {
          await beforeRename?.();
          assertRevision(folder, path, statOf(target), revision);
        },
      });
      return revisionOf(stats);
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
    const stats = statOf(target);
    assertFile(folder, path, stats);
    target.parent.openListedFile(target.name).close();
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
  file.handle.assertAccess(constants.R_OK | constants.W_OK);
}

function keepMetadata({ folder, path }: Target, original: Opened, fd: number): void {
  try {
    copyMetadata(original, fd);
  } catch {
    const detail = "was not changed: the server's user cannot keep its owner, mode or attributes.";
    throw pathError('METADATA_PRESERVATION_FAILED', folder, path, detail);
  }
}
