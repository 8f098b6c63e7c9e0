import { createReadStream, readlinkSync } from 'node:fs';
import { systemCodeOf } from '../../contract/errors.js';
import { nameOf, parentOf } from '../../files/path.js';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import { type Content, MAX_SMALL_BYTES } from '../store/objects.js';
import { type Entry, kindOf } from '../tree.js';

/**
 * A file's bytes or a link's target, at `path` below an open directory. No link is followed. Gives
 * nothing if the entry is closed to us, or is no longer of that kind.
 */
export function readEntry(
  root: DirectoryHandle,
  path: string,
  kind: Entry['kind'],
): Content | undefined {
  return unlessUnreadable(() => {
    if (kind === 'link') {
      return inParent(root, path, (parent, name) => readlinkSync(parent.pathOf(name), 'buffer'));
    }
    const handle = root.openBeneath(path);
    try {
      const status = handle.modeAndSize();
      if (kindOf(status) !== 'file') return undefined;
      if (status.size <= MAX_SMALL_BYTES) return handle.readAll();
      // A file that keeps growing is read only as far as it went.
      const options = { end: status.size - 1, highWaterMark: MAX_SMALL_BYTES };
      return createReadStream('', { ...options, fd: handle.openForReading().fd });
    } finally {
      handle.close();
    }
  });
}

export const openParent = (root: DirectoryHandle, path: string): DirectoryHandle =>
  DirectoryHandle.from(root.openBeneath(parentOf(path) || '.'));

/** Opens the directory that holds `path`, through no link, for a piece of synchronous work. */
export function inParent<T>(
  root: DirectoryHandle,
  path: string,
  work: (parent: DirectoryHandle, name: string) => T,
): T {
  const parent = openParent(root, path);
  try {
    return work(parent, nameOf(path));
  } finally {
    parent.close();
  }
}

const unlessCode =
  (...codes: string[]) =>
  <T>(read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      if (codes.includes(systemCodeOf(error) ?? '')) return undefined;
      throw error;
    }
  };

/** Below a file or a link there is nothing, which is so wherever one has replaced a directory. */
export const unlessAbsent = unlessCode('ENOENT', 'ENOTDIR', 'ELOOP');

/** Nothing where one entry is closed to us or has just been swapped. Other failures are thrown. */
export const unlessUnreadable = unlessCode(
  'ENOENT',
  'ENOTDIR',
  'ELOOP',
  'EACCES',
  'EPERM',
  'EINVAL',
);
