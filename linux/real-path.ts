import { realpathSync } from 'node:fs';
import { spellPath, toSystemPath } from './names.js';
import { unlessUnreadable } from './unless.js';

/**
 * Whether an absolute path exists, with no symbolic link in it. A task may have put one on the way,
 * and a mount would follow it out of the sandbox.
 */
export const hasNoLink = (path: string): boolean =>
  unlessUnreadable(() => spellPath(realpathSync.native(toSystemPath(path), 'buffer'))) === path;
