import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
} from 'node:fs';
import { systemCodeOf } from '../../contract/errors.js';
import { entryPath } from '../../files/entries.js';
import { nameOf, parentOf } from '../../files/path.js';
import { descriptorPath, openBeneath } from '../../linux/open-beneath.js';
import type { Covered } from './tree.js';

/**
 * A file's bytes or a link's target, at `path` below an open directory. No link is followed.
 * Gives nothing if what is there is no longer of that kind, or has outgrown `maxBytes`.
 */
export function readContent(
  directory: number,
  path: string,
  kind: Covered['kind'],
  maxBytes: number,
): Buffer | undefined {
  const fd = openBeneath(directory, kind === 'link' ? parentOf(path) || '.' : path);
  try {
    if (kind === 'link') return readlinkSync(entryPath(fd, nameOf(path)), 'buffer');
    const stats = fstatSync(fd);
    return stats.isFile() && stats.size <= maxBytes ? readFileSync(descriptorPath(fd)) : undefined;
  } finally {
    closeSync(fd);
  }
}

export const openToList = (parent: number, name: string): number =>
  openSync(entryPath(parent, name), constants.O_DIRECTORY | constants.O_NOFOLLOW);

/** Sorted. Names that are not UTF-8 come out garbled, and several may come out as one. */
export const namesIn = (directory: number): string[] =>
  [...new Set(readdirSync(descriptorPath(directory)))].sort();

/** Nothing where one entry is closed to us or has just been swapped. Other failures are thrown. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (UNREADABLE.has(systemCodeOf(error) ?? '')) return undefined;
    throw error;
  }
}

const UNREADABLE = new Set(['EACCES', 'EPERM', 'ENOENT', 'ENOTDIR', 'ELOOP', 'EINVAL']);
