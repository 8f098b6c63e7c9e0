import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { systemCodeOf } from '../contract/errors.js';
import { DESCRIPTOR_FOLDER } from './descriptors.js';
import { systemCall } from './libc.js';

const syscall = systemCall('long syscall(long number, long dirfd, str path, void *how, size_t n)');
const prctl = systemCall('int prctl(int option, void *value, ulong b, ulong c, ulong d)');
const SYS_OPENAT2 = 437;
const PR_GET_CHILD_SUBREAPER = 37;

/** File and directory handles need `/proc`. */
export const isProcMounted = (): boolean => existsSync(DESCRIPTOR_FOLDER);

/** A kernel that has the call rejects these empty arguments with `EINVAL`, and opens nothing. */
export const supportsOpenat2 = (): boolean =>
  failureOf(() => syscall(SYS_OPENAT2, -1, '', null, 0)) === 'EINVAL';

export const supportsSubreaper = (): boolean =>
  failureOf(() => prctl(PR_GET_CHILD_SUBREAPER, new Int32Array(1), 0, 0, 0)) === undefined;

/** The kernel's error code, if the call fails. Other errors, such as koffi's, are thrown. */
function failureOf(call: () => number): string | undefined {
  try {
    call();
    return undefined;
  } catch (error) {
    const code = systemCodeOf(error) ?? '';
    if (code in constants.errno) return code;
    throw error;
  }
}
