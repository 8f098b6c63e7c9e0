import { systemCodeOf } from '../contract/errors.js';
import { descriptorPath } from './descriptors.js';
import type { DirectoryHandle } from './directory-handle.js';
import { closing } from './handle.js';
import { systemCall } from './libc.js';
import { toCString } from './names.js';
import { unlessCode } from './unless.js';

/** Gives the open file `copy` the extended attributes of the open file `original`. */
export function copyAttributes(original: { fd: number }, copy: { fd: number }): void {
  const to = descriptorPath(copy.fd);
  const wanted = readAttributes(descriptorPath(original.fd));
  const inherited = readAttributes(to);
  // A default ACL on the directory would otherwise open the file to people who had no access.
  if (inherited.has(ACL) && !wanted.has(ACL)) removexattr(to, ACL);
  for (const [name, value] of wanted) {
    if (!inherited.get(name)?.equals(value)) setAttribute(to, name, value);
  }
}

/** A file's extended attributes by name. Empty on a file system that has none. */
export function readAttributes(path: string): Map<string, Buffer> {
  const buffer = Buffer.allocUnsafe(XATTR_MAX);
  const read = (name: string): Buffer =>
    Buffer.from(buffer.subarray(0, getxattr(path, name, buffer, XATTR_MAX)));
  try {
    const names = buffer.toString('utf8', 0, listxattr(path, buffer, XATTR_MAX)).split('\0');
    return new Map(names.slice(0, -1).map((name) => [name, read(name)]));
  } catch (error) {
    if (systemCodeOf(error) === 'ENOTSUP') return new Map();
    throw error;
  }
}

/** Values in base64, by name. */
export type Attributes = Record<string, string>;

/** A security label is the system's to give, and an overlay's marks are no part of a file. */
const OWNERS = /^(?:user\.(?!overlay\.)|system\.posix_acl_)/;

/** The ACLs and user attributes of a directory's entry, if it has any and they can be read. */
export function ownAttributesOf(parent: DirectoryHandle, name: string): Attributes | undefined {
  try {
    if (llistxattr(toCString(parent.pathOf(name)), null, 0) === 0) return undefined;
    const all = closing(parent.openEntry(name), ({ fd }) => readAttributes(descriptorPath(fd)));
    const own = [...all].filter(([key]) => OWNERS.test(key));
    if (own.length === 0) return undefined;
    return Object.fromEntries(own.map(([key, value]) => [key, value.toString('base64')]));
  } catch {
    return undefined;
  }
}

/** Does nothing where the file system takes none, or the file is another user's. */
export function addAttributes(fd: number, attributes: Attributes = {}): void {
  // An ACL comes last, since it can take away the right to set the others.
  for (const name of Object.keys(attributes).sort().reverse()) {
    const value = Buffer.from(attributes[name] ?? '', 'base64');
    unlessCode(REFUSED, () => setAttribute(descriptorPath(fd), name, value));
  }
}

/** Removes the attributes in `old` and any ACL, inherited or not, except those in `wanted`. */
export function clearAttributes(fd: number, old: Attributes = {}, wanted: Attributes = {}): void {
  // Few files have any, and one call that says so costs far less than two that fail.
  if (!unlessCode(REFUSED, () => listxattr(descriptorPath(fd), null, 0))) return;
  for (const name of new Set([...ACLS, ...Object.keys(old)])) {
    if (name in wanted) continue;
    unlessCode([...REFUSED, 'ENODATA'], () => removexattr(descriptorPath(fd), name));
  }
}

/** `EINVAL` is for an ACL that names a user whom this namespace lacks. */
const REFUSED = ['ENOTSUP', 'EPERM', 'EACCES', 'EINVAL'];

export function setAttribute(path: string, name: string, value: Buffer): void {
  setxattr(path, name, value, value.length, 0);
}

const ACL = 'system.posix_acl_access';
const ACLS = [ACL, 'system.posix_acl_default'];

/** The kernel's limit on one value, and on the list of names. */
const XATTR_MAX = 65_536;

const listxattr = systemCall('long listxattr(str path, void *list, size_t size)');
const llistxattr = systemCall('long llistxattr(str path, void *list, size_t size)');
const getxattr = systemCall('long getxattr(str path, str name, void *value, size_t size)');
const setxattr = systemCall('int setxattr(str path, str name, void *value, size_t n, int flags)');
const removexattr = systemCall('int removexattr(str path, str name)');
