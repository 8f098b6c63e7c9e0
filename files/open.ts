import type { BigIntStats } from 'node:fs';
import { systemCodeOf } from '../contract/errors.js';
import { DirectoryHandle } from '../linux/directory-handle.js';
import { closing, type Handle } from '../linux/handle.js';
import type { Folder } from '../settings/settings.js';
import { hasCode, pathError, readError, USE_REAL_PATH } from './errors.js';

/** An object in a folder. Whoever opens one closes its `handle`. */
export interface Opened<Kind extends Handle = Handle> {
  readonly handle: Kind;
  readonly stats: BigIntStats;
}

/**
 * Opens whatever is at a normalised path inside the folder. A final symbolic link is opened itself.
 * Nothing in this file applies the filters.
 */
export function openEntry(folder: Folder, path: string): Opened {
  try {
    return openFromRoot(folder, path);
  } catch (error) {
    throw readError(error, folder, path);
  }
}

/** A regular file, open for reading. */
export function openFile(folder: Folder, path: string): Opened {
  const entry = openEntry(folder, path);
  try {
    assertFile(folder, path, entry.stats);
    return withStats(entry.handle.openForReading());
  } catch (error) {
    throw readError(error, folder, path);
  } finally {
    entry.handle.close();
  }
}

export function openDirectory(folder: Folder, path: string): Opened<DirectoryHandle> {
  const { handle, stats } = openEntry(folder, path);
  if (stats.isDirectory()) return { handle: DirectoryHandle.from(handle), stats };
  handle.close();
  throw notDirectoryError(folder, path, stats);
}

/** Runs `use`, then closes. A system error on the way is reworded for `path`. */
export async function withOpened<Kind extends Handle, T>(
  open: (folder: Folder, path: string) => Opened<Kind>,
  folder: Folder,
  path: string,
  use: (opened: Opened<Kind>) => Promise<T>,
): Promise<T> {
  const opened = open(folder, path);
  try {
    return await use(opened);
  } catch (error) {
    throw readError(error, folder, path);
  } finally {
    opened.handle.close();
  }
}

/** The names in a directory, or none if this user may not list it. Its entries may still be used. */
export const namesIn = (folder: Folder, path: string): Promise<string[]> =>
  withOpened(openDirectory, folder, path, async ({ handle }) => handle.names()).catch(
    (error: unknown) => {
      if (!hasCode(error, 'ACCESS_DENIED')) throw error;
      return [];
    },
  );

/** What is at `path`, or `undefined` if nothing is. */
export function statEntry(folder: Folder, path: string): BigIntStats | undefined {
  try {
    const { handle, stats } = openFromRoot(folder, path);
    handle.close();
    return stats;
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return undefined;
    throw readError(error, folder, path);
  }
}

/** As `statEntry`, but a path through a symbolic link is `undefined` too. */
export function statWithoutLinks(folder: Folder, path: string): BigIntStats | undefined {
  try {
    return statEntry(folder, path);
  } catch (error) {
    if (hasCode(error, 'SYMLINK_NOT_ALLOWED')) return undefined;
    throw error;
  }
}

export function assertFile(folder: Folder, path: string, stats: BigIntStats): void {
  if (stats.isFile()) return;
  if (stats.isSymbolicLink()) throw symlinkError(folder, path);
  throw stats.isDirectory()
    ? pathError('NOT_A_FILE', folder, path, 'is a directory. list_directory shows its entries.')
    : pathError('UNSUPPORTED_FILE_TYPE', folder, path, 'is a FIFO, socket or device, not a file.');
}

export const notDirectoryError = (folder: Folder, path: string, stats: BigIntStats): Error =>
  stats.isSymbolicLink()
    ? symlinkError(folder, path)
    : pathError('NOT_A_DIRECTORY', folder, path, 'is not a directory.');

const symlinkError = (folder: Folder, path: string): Error =>
  pathError('SYMLINK_NOT_ALLOWED', folder, path, `is a symbolic link. ${USE_REAL_PATH}`);

function openFromRoot(folder: Folder, path: string): Opened {
  const root = DirectoryHandle.open(folder.root);
  return withStats(path === '' ? root : closing(root, () => root.openBeneath(path)));
}

export function withStats(handle: Handle): Opened {
  try {
    return { handle, stats: handle.stat() };
  } catch (error) {
    handle.close();
    throw error;
  }
}
