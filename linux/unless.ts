// System errors that are an answer and no fault. Each of these gives `undefined` for them.
import { systemCodeOf } from '../contract/errors.js';

export function unlessCode<T>(codes: readonly string[], work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (codes.includes(systemCodeOf(error) ?? '')) return undefined;
    throw error;
  }
}

/** Below a file or a link there is nothing, which is so wherever one has replaced a directory. */
export const ABSENT = ['ENOENT', 'ENOTDIR', 'ELOOP'];
/** `EINVAL` is what `readlink` says of a link that a file has just replaced. */
const UNREADABLE = [...ABSENT, 'EACCES', 'EPERM', 'ENAMETOOLONG', 'EINVAL'];

export const unlessAbsent = <T>(work: () => T): T | undefined => unlessCode(ABSENT, work);

export const unlessUnreadable = <T>(work: () => T): T | undefined => unlessCode(UNREADABLE, work);
