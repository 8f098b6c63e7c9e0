import { lstatSync, mkdirSync, renameSync, rmdirSync, unlinkSync, writeFileSync } from 'node:fs';
import { systemCodeOf } from '../contract/errors.js';
import { numberedCall } from './libc.js';
import { type SystemPath, toCString } from './names.js';

/** Renames, or fails with `EEXIST` if anything has the new name. */
export function renameWithoutReplacing(from: SystemPath, to: SystemPath): void {
  try {
    renameat2(AT_FDCWD, toCString(from), AT_FDCWD, toCString(to), RENAME_NOREPLACE);
  } catch (error) {
    if (systemCodeOf(error) !== 'EINVAL') throw error;
    renameOverPlaceholder(from, to);
  }
}

/**
 * For NFS and the FUSE file systems that lack the flag. Making an empty entry fails if the name is
 * taken. A hard link would too, but directories have none, and neither do many such file systems.
 */
function renameOverPlaceholder(from: SystemPath, to: SystemPath): void {
  const isDirectory = lstatSync(from).isDirectory();
  if (isDirectory) mkdirSync(to);
  else writeFileSync(to, '', { flag: 'wx' });
  try {
    renameSync(from, to);
  } catch (error) {
    if (isDirectory) rmdirSync(to);
    else if (lstatSync(to).size === 0) unlinkSync(to);
    throw error;
  }
}

const renameat2 = numberedCall(
  'int renameat2(int fromfd, str from, int tofd, str to, uint flags)',
  { x64: 316, arm64: 276 },
);
const AT_FDCWD = -100;
const RENAME_NOREPLACE = 1;
