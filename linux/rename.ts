import { linkSync, unlinkSync } from 'node:fs';
import { systemCodeOf } from '../contract/errors.js';
import { systemCall } from './libc.js';
import { type SystemPath, toCString } from './names.js';

/** Renames, or fails with `EEXIST` if anything has the new name. */
export function renameWithoutReplacing(from: SystemPath, to: SystemPath): void {
  try {
    renameat2(AT_FDCWD, toCString(from), AT_FDCWD, toCString(to), RENAME_NOREPLACE);
  } catch (error) {
    if (systemCodeOf(error) !== 'EINVAL') throw error;
    // NFS and some FUSE file systems lack the flag. A hard link cannot overwrite either.
    linkSync(from, to);
    unlinkSync(from);
  }
}

const renameat2 = systemCall('int renameat2(int fromfd, str from, int tofd, str to, uint flags)');
const AT_FDCWD = -100;
const RENAME_NOREPLACE = 1;
