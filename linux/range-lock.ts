// Locks on byte ranges that belong to an open file description (`F_OFD_*` in fcntl(2)). Like
// `flock`, they last until the last copy of the descriptor closes, in whichever process that is.
import { systemCall } from './libc.js';

export interface Range {
  readonly start: number;
  /** 0 stands for all that follows `start`. */
  readonly length: number;
}

/** Any number of shared locks can cover one byte, and a directory can have them too. */
export function lockShared(fd: number, range: Range): void {
  request(fd, F_OFD_SETLK, F_RDLCK, range);
}

/** The whole range of a lock that overlaps `range` and was not taken through this descriptor. */
export function findLock(fd: number, range: Range): Range | undefined {
  request(fd, F_OFD_GETLK, F_WRLCK, range);
  if (view.getInt16(TYPE, true) === F_UNLCK) return undefined;
  return {
    start: Number(view.getBigInt64(START, true)),
    length: Number(view.getBigInt64(LENGTH, true)),
  };
}

function request(fd: number, command: number, type: number, { start, length }: Range): void {
  bytes.fill(0);
  view.setInt16(TYPE, type, true);
  view.setBigInt64(START, BigInt(start), true);
  view.setBigInt64(LENGTH, BigInt(length), true);
  fcntl(fd, command, bytes);
}

const fcntl = systemCall('int fcntl(int fd, int command, void *lock)');
const F_OFD_GETLK = 36;
const F_OFD_SETLK = 37;
const F_RDLCK = 0;
const F_WRLCK = 1;
const F_UNLCK = 2;

// `struct flock` has these offsets on x64 and arm64.
const TYPE = 0;
const START = 8;
const LENGTH = 16;
const bytes = new Uint8Array(32);
const view = new DataView(bytes.buffer);
