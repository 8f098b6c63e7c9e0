import { systemCodeOf } from '../contract/errors.js';
import { descriptorPath } from './descriptors.js';
import { systemCall } from './libc.js';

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

export function setAttribute(path: string, name: string, value: Buffer): void {
  setxattr(path, name, value, value.length, 0);
}

const ACL = 'system.posix_acl_access';

/** The kernel's limit on one value, and on the list of names. */
const XATTR_MAX = 65_536;

const listxattr = systemCall('long listxattr(str path, void *list, size_t size)');
const getxattr = systemCall('long getxattr(str path, str name, void *value, size_t size)');
const setxattr = systemCall('int setxattr(str path, str name, void *value, size_t n, int flags)');
const removexattr = systemCall('int removexattr(str path, str name)');
