import { accessSync, constants, existsSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import type { Environment } from '../contract/environment.js';
import { messageOf, systemCodeOf } from '../contract/errors.js';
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

/** Returns `path` if it is a folder or can be made one. Throws if it, or a parent, is a file. */
export function possibleFolder(setting: string, path: string): string {
  const nearest = nearestExisting(path);
  if (statSync(nearest).isDirectory()) return path;
  throw new SettingsError(`${setting}: ${nearest} is not a folder.`);
}

export const nearestExisting = (path: string): string =>
  existsSync(path) ? path : nearestExisting(dirname(path));

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'does not exist',
  EACCES: 'is closed to this user',
  ELOOP: 'is a loop of symbolic links',
};

/** The kernel's own limit on links in one path. */
const MAX_LINKS = 40;

/** Like `realpath`, for a path whose end, or a link's target, need not exist yet. */
export function realLocation(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch {
    const parent = realLocation(dirname(path), links);
    const location = join(parent, basename(path));
    const target = links < MAX_LINKS ? linkTarget(location) : undefined;
    return target === undefined ? location : realLocation(resolve(parent, target), links + 1);
  }
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}
