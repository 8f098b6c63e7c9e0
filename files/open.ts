import { type BigIntStats, closeSync, constants, fstatSync, openSync } from 'node:fs';
import { systemCodeOf } from '../contract/errors.js';
import { descriptorPath, O_PATH, openBeneath } from '../linux/open-beneath.js';
import type { Folder } from '../settings/settings.js';
import { pathError, readError } from './errors.js';

/** An object in a folder. Whoever opens one closes `fd`. */
export interface Opened {
  readonly fd: number;
  readonly stats: BigIntStats;
}

/**
 * The confined open: a handle on whatever is at a normalised path, a final symbolic link included.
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
export const openFile = (folder: Folder, path: string): Opened =>
  reopenForReading(folder, path, openEntry(folder, path));

/** Trades a handle for a readable descriptor on the same object, if that is a regular file. */
export function reopenForReading(folder: Folder, path: string, entry: Opened): Opened {
  try {
    assertFile(folder, path, entry.stats);
    return withStats(openSync(descriptorPath(entry.fd), constants.O_RDONLY | constants.O_NONBLOCK));
  } catch (error) {
    throw readError(error, folder, path);
  } finally {
    closeSync(entry.fd);
  }
}

export function openDirectory(folder: Folder, path: string): Opened {
  const entry = openEntry(folder, path);
  if (entry.stats.isDirectory()) return entry;
  closeSync(entry.fd);
  throw notDirectoryError(folder, path, entry.stats);
}

/** Runs `use`, then closes. A system error on the way is reworded for `path`. */
export async function withOpened<T>(
  open: (folder: Folder, path: string) => Opened,
  folder: Folder,
  path: string,
  use: (opened: Opened) => Promise<T>,
): Promise<T> {
  const opened = open(folder, path);
  try {
    return await use(opened);
  } catch (error) {
    throw readError(error, folder, path);
  } finally {
    closeSync(opened.fd);
  }
}

/** What is at `path`, or `undefined` if nothing is. */
export function statEntry(folder: Folder, path: string): BigIntStats | undefined {
  try {
    const { fd, stats } = openFromRoot(folder, path);
    closeSync(fd);
    return stats;
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return undefined;
    throw readError(error, folder, path);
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
  pathError('SYMLINK_NOT_ALLOWED', folder, path, 'is a symbolic link. Use the real path.');

function openFromRoot(folder: Folder, path: string): Opened {
  const root = openSync(folder.root, O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  if (path === '') return withStats(root);
  try {
    return withStats(openBeneath(root, path));
  } finally {
    closeSync(root);
  }
}

export function withStats(fd: number): Opened {
  try {
    return { fd, stats: fstatSync(fd, { bigint: true }) };
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}
