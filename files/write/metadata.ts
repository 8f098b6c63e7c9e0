import type { FileHandle } from 'node:fs/promises';
import { copyAttributes } from '../../linux/xattr.js';
import type { Opened } from '../open.js';

/** Gives `copy` the owner, extended attributes and mode of `original`. Throws if it cannot. */
export async function copyMetadata(
  original: Opened,
  copy: FileHandle,
  mode = Number(original.stats.mode) & PERMISSION_BITS,
): Promise<void> {
  const { uid, gid } = original.stats;
  const made = await copy.stat({ bigint: true });
  // A change of owner clears setuid bits and capabilities, so it comes first.
  if (made.uid !== uid || made.gid !== gid) await copy.chown(Number(uid), Number(gid));
  copyAttributes(original.handle, copy);
  if (((await copy.stat()).mode & PERMISSION_BITS) === mode) return;
  await copy.chmod(mode);
  // The kernel silently drops setgid for a user outside the file's group.
  if (((await copy.stat()).mode & PERMISSION_BITS) !== mode) throw new Error('mode not kept');
}

const PERMISSION_BITS = 0o7777;
