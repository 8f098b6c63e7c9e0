import { createReadStream, readlinkSync } from 'node:fs';
import { systemCodeOf } from '../../contract/errors.js';
import { nameOf, parentOf } from '../../files/path.js';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import type { Handle } from '../../linux/handle.js';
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
    return closing(root.openBeneath(path), (handle) => {
      const status = handle.modeAndSize();
      if (kindOf(status) !== 'file') return undefined;
      if (status.size <= MAX_SMALL_BYTES) return handle.readAll();
      // A file that keeps growing is read only as far as it went.
      const options = { end: status.size - 1, highWaterMark: MAX_SMALL_BYTES };
      return createReadStream('', { ...options, fd: handle.openForReading().fd });
    });
  });
}

/** What is at `path` now, with no hash. */
export function lookAt(root: DirectoryHandle, path: string): Entry | undefined {
  const status = unlessAbsent(() => inParent(root, path, (parent, name) => parent.statusOf(name)));
  return status && { kind: kindOf(status), ...status };
}

export function closing<Opened extends Handle, T>(handle: Opened, work: (opened: Opened) => T): T {
  try {
    return work(handle);
  } finally {
    handle.close();
  }
}

export const openAt = (root: DirectoryHandle, directory: string): DirectoryHandle =>
  DirectoryHandle.from(root.openBeneath(directory || '.'));

/** Opens the directory that holds `path`, through no link, for a piece of synchronous work. */
export const inParent = <T>(
  root: DirectoryHandle,
  path: string,
  work: (parent: DirectoryHandle, name: string) => T,
): T => closing(openAt(root, parentOf(path)), (parent) => work(parent, nameOf(path)));

const ABSENT = ['ENOENT', 'ENOTDIR', 'ELOOP'];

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
export const unlessAbsent = unlessCode(...ABSENT);

/** Nothing where one entry is closed to us or has just been swapped. Other failures are thrown. */
export const unlessUnreadable = unlessCode(...ABSENT, 'EACCES', 'EPERM', 'EINVAL');
