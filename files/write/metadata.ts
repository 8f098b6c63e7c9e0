import type { FileHandle } from 'node:fs/promises';
import { descriptorPath } from '../../linux/open-beneath.js';
import { readAttributes, removeAttribute, setAttribute } from '../../linux/xattr.js';
import type { Opened } from '../open.js';

/** Gives `copy` the owner, extended attributes and mode of `original`. Throws if any will not hold. */
export async function copyMetadata(
  original: Opened,
  copy: FileHandle,
  mode = Number(original.stats.mode) & PERMISSION_BITS,
): Promise<void> {
  const { uid, gid } = original.stats;
  const made = await copy.stat({ bigint: true });
  // A change of owner clears setuid bits and capabilities, so it comes first.
  if (made.uid !== uid || made.gid !== gid) await copy.chown(Number(uid), Number(gid));
  copyAttributes(descriptorPath(original.fd), descriptorPath(copy.fd));
  if (((await copy.stat()).mode & PERMISSION_BITS) === mode) return;
  await copy.chmod(mode);
  // The kernel drops setgid in silence for a user outside the file's group.
  if (((await copy.stat()).mode & PERMISSION_BITS) !== mode) throw new Error('mode not kept');
}

const PERMISSION_BITS = 0o7777;

function copyAttributes(from: string, to: string): void {
  const wanted = readAttributes(from);
  const inherited = readAttributes(to);
  // A default ACL on the directory would otherwise open the file to people who had no access.
  if (inherited.has(ACL) && !wanted.has(ACL)) removeAttribute(to, ACL);
  for (const [name, value] of wanted) {
    if (!inherited.get(name)?.equals(value)) setAttribute(to, name, value);
  }
}

const ACL = 'system.posix_acl_access';
