import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { messageOf, systemCodeOf } from '../contract/errors.js';
import type { Environment } from './settings.js';
import { SettingsError } from './settings-error.js';

/** Makes a path absolute. No shell expands `~` in a file, or in an MCP client's arguments. */
export const resolvePath = (path: string, env: Environment): string =>
  resolve(path.replace(/^~(?=\/|$)/, () => env.HOME || homedir()));

/** The real path of the folder that `setting` names. */
export function existingFolder(setting: string, path: string): string {
  try {
    if (!statSync(path).isDirectory()) throw new Error('is not a folder');
    accessSync(path, constants.X_OK);
    return realpathSync.native(path);
  } catch (error) {
    const cause = CAUSES[systemCodeOf(error) ?? ''] ?? messageOf(error);
    throw new SettingsError(`${setting}: ${path} ${cause}.`);
  }
}

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'does not exist',
  EACCES: 'is closed to this user',
  ELOOP: 'is a loop of symbolic links',
};
