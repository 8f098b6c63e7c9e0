import { readlinkSync } from 'node:fs';
import { systemCodeOf } from '../../contract/errors.js';
import { nameOf, parentOf } from '../../files/path.js';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import { type Covered, kindOf } from './tree.js';

/**
 * A file's bytes or a link's target, at `path` below an open directory. No link is followed.
 * Gives nothing if what is there is no longer of that kind, or has outgrown `maxBytes`.
 */
export function readContent(
  directory: DirectoryHandle,
  path: string,
  kind: Covered['kind'],
  maxBytes: number,
): Buffer | undefined {
  const handle = directory.openBeneath(kind === 'link' ? parentOf(path) || '.' : path);
  try {
    if (kind === 'link') {
      return readlinkSync(DirectoryHandle.from(handle).pathOf(nameOf(path)), 'buffer');
    }
    const status = handle.modeAndSize();
    const isReadable = kindOf(status) === 'file' && status.size <= maxBytes;
    return isReadable ? handle.readAll() : undefined;
  } finally {
    handle.close();
  }
}

/** The name of a file that a writer has not finished. It is the server's, and never a change. */
export const isTempName = (name: string): boolean => name.startsWith('.serverfs-tmp-');

export const namesIn = (directory: DirectoryHandle): string[] =>
  directory
    .names()
    .filter((name) => !isTempName(name))
    .sort();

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
