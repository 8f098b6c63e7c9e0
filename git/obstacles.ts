// What would spoil a checkout, and git finds only when it is half done.
import { constants } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathError } from '../files/errors.js';
import { statEntry } from '../files/open.js';
import { joinPath } from '../files/path.js';
import { toSystemPath } from '../linux/names.js';
import type { Folder } from '../settings/settings.js';
import type { Version } from './changes.js';
import { LACKS_OBJECT, refusal } from './errors.js';
import { mayAccess } from './process.js';
import type { Session } from './session.js';

/** Git would switch all the same, without a file whose content it lacks or whose folder is closed. */
export async function assertCanWrite(session: Session, files: readonly Version[]): Promise<void> {
  const { git, folder, pathOf } = session;
  // The other modes are those of a submodule, and of a file to remove.
  const blobs = files.filter(({ mode }) => /^1[02]/.test(mode));
  const input = blobs.map(({ blob }) => `${blob}\n`).join('');
  const found = await git.run(['cat-file', '--batch-check=%(objectname)'], { input });
  if (found !== input) throw refusal(session, 'GIT_FAILED', LACKS_OBJECT);

  for (const parent of new Set(files.map(({ name }) => dirname(pathOf(name))))) {
    const { reached } = descend(folder, parent === '.' ? '' : parent);
    if (mayAccess(toSystemPath(join(folder.root, reached)), constants.W_OK)) continue;
    const detail = "is a folder that the server's user may not write in. Nothing was changed.";
    throw pathError('ACCESS_DENIED', folder, reached, detail);
  }
}

/** Whether a folder is in the place of a file, or a file in that of its folder. Git would remove it. */
export function isBlocked(folder: Folder, path: string): boolean {
  const { reached, file } = descend(folder, path);
  return reached === path || (file !== undefined && file !== path);
}

/** The last folder that exists on the way to `path`, and the file that ends the way, if one does. */
function descend(folder: Folder, path: string): { reached: string; file?: string } {
  let reached = '';
  for (const name of path.split('/')) {
    const next = joinPath(reached, name);
    const stats = statEntry(folder, next);
    if (!stats?.isDirectory()) return { reached, file: stats && next };
    reached = next;
  }
  return { reached };
}
