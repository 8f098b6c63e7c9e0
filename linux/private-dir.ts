import { chmodSync, chownSync, existsSync, lstatSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { type ErrorCode, messageOf, ServerFsError } from '../contract/errors.js';
import { unlessCode } from './unless.js';

const STICKY = 0o1000;

/**
 * Makes `path` a real folder of this user's that only they may enter, or also the group `gid`.
 * Throws `code` if it is a link, a file or somebody else's.
 */
export function ensurePrivateDir(path: string, code: ErrorCode, gid?: number): void {
  try {
    makeFolders(path);
    const stats = lstatSync(path);
    if (!stats.isDirectory()) throw new Error('it is a symbolic link or a file');
    if (stats.uid !== process.geteuid?.()) throw new Error(`it belongs to user ${stats.uid}`);
    // Making a folder like /tmp private would break other users' programs.
    if (stats.mode & STICKY) throw new Error('it is shared by all users; name a folder inside it');
    if (gid !== undefined) chownSync(path, -1, gid);
    chmodSync(path, gid === undefined ? 0o700 : 0o750);
  } catch (error) {
    throw new ServerFsError(code, `${path} must be a folder of this user's: ${messageOf(error)}`);
  }
}

/** Node's recursive `mkdir` loops for ever where a file system answers ENOENT, as /proc does. */
function makeFolders(path: string): void {
  if (!existsSync(dirname(path))) makeFolders(dirname(path));
  unlessCode(['EEXIST'], () => mkdirSync(path, 0o700));
}
