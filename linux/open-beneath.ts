import { closeSync, constants, fstatSync } from 'node:fs';
import { systemCodeOf } from '../contract/errors.js';
import { O_PATH } from './descriptors.js';
import { systemCall } from './libc.js';
import { toCString, toSystemPath } from './names.js';

/**
 * A descriptor for `path` below the directory `dirFd`. No symbolic link is followed: for a
 * `reference` a final one is opened itself, and any other fails with `ELOOP`. A `listing` opens only
 * a directory, for reading. `reading` opens anything, without waiting for a FIFO.
 */
export function openBeneath(dirFd: number, path: string, purpose: Purpose = 'reference'): number {
  if (hasOpenat2) {
    try {
      const how = OPEN_HOW[purpose];
      return syscall(SYS_OPENAT2, dirFd, toCString(toSystemPath(path)), how, how.byteLength);
    } catch (error) {
      // Kernels before 5.6 lack the call, and older container profiles forbid it.
      const code = systemCodeOf(error);
      if (code !== 'ENOSYS' && code !== 'EPERM') throw error;
      hasOpenat2 = false;
    }
  }
  return walkBeneath(dirFd, path, purpose);
}

/** A new file in the directory `dirFd`, open for writing. Node would have to go through `/proc`. */
export const createIn = (dirFd: number, name: string, mode: number): number =>
  openat(dirFd, toCString(toSystemPath(name)), CREATING, mode);

const syscall = systemCall('long syscall(long number, long dirfd, str path, void *how, size_t n)');
const openat = systemCall('int openat(int dirfd, str path, int flags, unsigned int mode)');

const SYS_OPENAT2 = 437;
const O_CLOEXEC = 0o2000000;
const RESOLVE_NO_MAGICLINKS = 2n;
const RESOLVE_NO_SYMLINKS = 4n;
const RESOLVE_BENEATH = 8n;

const FLAGS = {
  reference: O_PATH | O_CLOEXEC | constants.O_NOFOLLOW,
  listing: constants.O_DIRECTORY | O_CLOEXEC | constants.O_NOFOLLOW,
  reading: constants.O_NONBLOCK | constants.O_NOCTTY | O_CLOEXEC | constants.O_NOFOLLOW,
};
type Purpose = keyof typeof FLAGS;
const CREATING = constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL | O_CLOEXEC;

const RESOLVE = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_MAGICLINKS;
const OPEN_HOW = {
  reference: BigUint64Array.of(BigInt(FLAGS.reference), 0n, RESOLVE),
  listing: BigUint64Array.of(BigInt(FLAGS.listing), 0n, RESOLVE),
  reading: BigUint64Array.of(BigInt(FLAGS.reading), 0n, RESOLVE),
};

let hasOpenat2 = true;

function walkBeneath(dirFd: number, path: string, purpose: Purpose): number {
  const names = path.split('/');
  if (names[0] === '' || names.includes('..')) throw systemError('EXDEV');

  let fd = dirFd;
  for (const [index, name] of names.entries()) {
    const parent = fd;
    try {
      if (fstatSync(parent).isSymbolicLink()) throw systemError('ELOOP');
      const flags = FLAGS[index === names.length - 1 ? purpose : 'reference'];
      fd = openat(parent, toCString(toSystemPath(name)), flags, 0);
    } finally {
      if (parent !== dirFd) closeSync(parent);
    }
  }
  return fd;
}

const systemError = (code: string): Error => Object.assign(new Error(code), { code });
