import { fchmodSync, fchownSync, fstatSync } from 'node:fs';
import { copyAttributes } from '../../linux/xattr.js';
import type { Opened } from '../open.js';

/** Gives the open file `fd` the owner, extended attributes and mode of `original`, or throws. */
export function copyMetadata(original: Opened, fd: number): void {
  const mode = Number(original.stats.mode) & PERMISSION_BITS;
  const { uid, gid } = original.stats;
  const made = fstatSync(fd, { bigint: true });
  // A change of owner clears setuid bits and capabilities, so it comes first.
  if (made.uid !== uid || made.gid !== gid) fchownSync(fd, Number(uid), Number(gid));
  copyAttributes(original.handle, { fd });
  if ((fstatSync(fd).mode & PERMISSION_BITS) === mode) return;
  fchmodSync(fd, mode);
  // The kernel silently drops setgid for a user outside the file's group.
  if ((fstatSync(fd).mode & PERMISSION_BITS) !== mode) throw new Error('mode not kept');
}

const PERMISSION_BITS = 0o7777;
