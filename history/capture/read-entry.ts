import { createReadStream, readlinkSync } from 'node:fs';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { closing } from '../../linux/handle.js';
import { unlessAbsent, unlessUnreadable } from '../../linux/unless.js';
import { ownAttributesOf } from '../../linux/xattr.js';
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
      return root.inParentOf(path, (parent, name) => readlinkSync(parent.pathOf(name), 'buffer'));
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
export const lookAt = (root: DirectoryHandle, path: string): Entry | undefined =>
  unlessAbsent(() =>
    root.inParentOf(path, (parent, name) => {
      const status = parent.statusOf(name);
      return { kind: kindOf(status), ...status, attributes: ownAttributesOf(parent, name) };
    }),
  );
