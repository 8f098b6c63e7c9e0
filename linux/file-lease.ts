// A read lease (`F_SETLEASE` in fcntl(2)) makes whoever opens a file to write it wait, under any of
// its names. Its holder gets SIGIO.

import { closeSync, constants, openSync, readFileSync } from 'node:fs';
import { systemCall } from './libc.js';
import type { SystemPath } from './names.js';
import { catchSigio } from './sigio.js';
import { unlessCode } from './unless.js';

const [F_SETLEASE, F_GETLEASE] = [1024, 1025];
const [F_RDLCK, F_UNLCK] = [0, 2];
const REFUSED = ['EACCES', 'EAGAIN', 'EINVAL'];

/** False if the file is another user's or is being written, or its file system has no leases. */
export function takeLease(fd: number): boolean {
  catchSigio();
  return unlessCode(REFUSED, () => fcntl(fd, F_SETLEASE, F_RDLCK)) !== undefined;
}

export function canLease(path: SystemPath): boolean {
  const fd = openSync(path, constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return takeLease(fd);
  } finally {
    closeLeased(fd);
  }
}

export const isWriterWaiting = (fd: number): boolean => fcntl(fd, F_GETLEASE, 0) === F_UNLCK;

/** Closing is not enough while a child that is being started shares the descriptor. */
export function closeLeased(fd: number): void {
  unlessCode(REFUSED, () => fcntl(fd, F_SETLEASE, F_UNLCK));
  closeSync(fd);
}

/** After this long, the kernel lets a waiting writer go on. */
export const writersWaitMs = (): number =>
  Number(readFileSync('/proc/sys/fs/lease-break-time', 'utf8')) * 1000;

const fcntl = systemCall('int fcntl(int fd, int command, long argument)');
