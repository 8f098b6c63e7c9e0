import { closeSync, constants, fstatSync } from 'node:fs';
import { systemCodeOf } from '../contract/errors.js';
import { O_PATH } from './descriptors.js';
import { systemCall } from './libc.js';
import { toCString, toSystemPath } from './names.js';

/**
 * An `O_PATH` descriptor for `path` below the directory `dirFd`. No symbolic link is followed: a final
 * one is opened itself, and any other fails with `ELOOP`.
 */
export function openBeneath(dirFd: number, path: string): number {
  if (hasOpenat2) {
    try {
      return syscall(
        SYS_OPENAT2,
        dirFd,
        toCString(toSystemPath(path)),
        OPEN_HOW,
        OPEN_HOW.byteLength,
      );
    } catch (error) {
      // Kernels before 5.6 lack the call, and older container profiles forbid it.
      const code = systemCodeOf(error);
      if (code !== 'ENOSYS' && code !== 'EPERM') throw error;
      hasOpenat2 = false;
    }
  }
  return walkBeneath(dirFd, path);
}

const syscall = systemCall('long syscall(long number, long dirfd, str path, void *how, size_t n)');
const openat = systemCall('int openat(int dirfd, str path, int flags)');

const SYS_OPENAT2 = 437;
const O_CLOEXEC = 0o2000000;
const RESOLVE_NO_MAGICLINKS = 2n;
const RESOLVE_NO_SYMLINKS = 4n;
const RESOLVE_BENEATH = 8n;

const FLAGS = O_PATH | O_CLOEXEC | constants.O_NOFOLLOW;
const OPEN_HOW = BigUint64Array.of(
  BigInt(FLAGS),
  0n,
  RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_MAGICLINKS,
);

let hasOpenat2 = true;

function walkBeneath(dirFd: number, path: string): number {
  const names = path.split('/');
  if (names[0] === '' || names.includes('..')) throw systemError('EXDEV');

  let fd = dirFd;
  for (const name of names) {
    const parent = fd;
    try {
      if (fstatSync(parent).isSymbolicLink()) throw systemError('ELOOP');
      fd = openat(parent, toCString(toSystemPath(name)), FLAGS);
    } finally {
      if (parent !== dirFd) closeSync(parent);
    }
  }
  return fd;
}

const systemError = (code: string): Error => Object.assign(new Error(code), { code });
