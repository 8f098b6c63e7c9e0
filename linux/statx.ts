import { numberedCall } from './libc.js';
import { toCString, toSystemPath } from './names.js';
import type { Status } from './status.js';

/**
 * `lstat` of one name in an open directory. Node could only reach that through `/proc/self/fd`,
 * which takes twice as long.
 */
export function statusAt(directory: number, name: string): Status {
  const path = toCString(toSystemPath(name));
  statx(directory, path, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, BASIC_STATS | BIRTH_TIME, bytes);
  return {
    mode: view.getUint16(0x1c, true),
    uid: uint32(0x14),
    gid: uint32(0x18),
    inode: uint32(0x20) + (uint32(0x24) & 0x1f_ffff) * 2 ** 32,
    size: int64(0x28),
    bornAt: uint32(0) & BIRTH_TIME ? time(0x50) : null,
    changedAt: time(0x60),
    modifiedAt: time(0x70),
  };
}

const statx = numberedCall(
  'int statx(int dirfd, const char *path, int flags, unsigned int mask, void *buffer)',
  { x64: 332, arm64: 291 },
);
const AT_SYMLINK_NOFOLLOW = 0x100;
const AT_NO_AUTOMOUNT = 0x800;
const BASIC_STATS = 0x7ff;
const BIRTH_TIME = 0x800;

// Unlike `struct stat`, `struct statx` (linux/stat.h) has the same offsets on x64 and arm64.
const bytes = new Uint8Array(0x100);
const view = new DataView(bytes.buffer);

const uint32 = (offset: number): number => view.getUint32(offset, true);
const int64 = (offset: number): number =>
  uint32(offset) + view.getInt32(offset + 4, true) * 2 ** 32;
const time = (offset: number): number => int64(offset) * 1000 + uint32(offset + 8) / 1e6;
