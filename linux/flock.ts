import { systemCodeOf } from '../contract/errors.js';
import { systemCall } from './libc.js';

const flock = systemCall('int flock(int fd, int operation)');
const MODES = { shared: 1, exclusive: 2 };
const LOCK_NB = 4;

export type LockMode = keyof typeof MODES;

/**
 * Takes a lock without waiting; false if another has it. There is no unlock: the lock
 * ends when the last copy of the descriptor closes, in whichever process that is.
 */
export function tryLock(fd: number, mode: LockMode = 'exclusive'): boolean {
  try {
    flock(fd, MODES[mode] | LOCK_NB);
    return true;
  } catch (error) {
    if (systemCodeOf(error) === 'EAGAIN') return false;
    throw error;
  }
}
