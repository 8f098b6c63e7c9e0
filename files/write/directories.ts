import { mkdir, rmdir } from 'node:fs/promises';
import type { Log } from '../../contract/log.js';
import { removeAbandonedDrafts } from '../../linux/write-whole.js';
import type { Folder } from '../../settings/settings.js';
import { hasCode, pathError } from '../errors.js';
import { isVisible } from '../filters.js';
import { namesIn, notDirectoryError, openDirectory, statEntry, withOpened } from '../open.js';
import { joinPath, parentOf } from '../path.js';
import { assertRevision, revisionOf } from '../revision.js';
import { changeEntry, statOf } from './change-entry.js';

/** Makes one directory and gives its revision. */
export function createDirectory(folder: Folder, path: string, log: Log): Promise<string> {
  return changeEntry(folder, path, 'create', log, async (target) => {
    await mkdir(target.systemPath);
    return revisionOf(statOf(target));
  });
}

/** Makes the missing directories above a normalised path. */
export async function createParents(folder: Folder, path: string, log: Log): Promise<void> {
  const parent = parentOf(path);
  if (parent === '' || statEntry(folder, parent)) return;
  await createParents(folder, parent, log);
  await createDirectory(folder, parent, log).catch((error: unknown) => {
    // Another call has just made it.
    if (!hasCode(error, 'PATH_ALREADY_EXISTS')) throw error;
  });
}

/** Removes an empty directory and gives the revision that it had. */
export function deleteDirectory(
  folder: Folder,
  path: string,
  expectedRevision: string,
  log: Log,
): Promise<string> {
  return changeEntry(folder, path, 'alter', log, async (target) => {
    const stats = statOf(target);
    if (!stats.isDirectory()) throw notDirectoryError(folder, target.path, stats);
    assertRevision(folder, target.path, stats, expectedRevision);

    // A crash may have left drafts here, and no tool can see or delete those.
    await withOpened(openDirectory, folder, target.path, async ({ handle }) =>
      removeAbandonedDrafts(handle.path),
    );
    // "Delete its entries first" would be no help where a listing shows none.
    const names = await namesIn(folder, target.path);
    if (names.length > 0 && !names.some((name) => isVisible(folder, joinPath(target.path, name)))) {
      throw pathError('DIRECTORY_NOT_EMPTY', folder, target.path, ONLY_FILTERED);
    }
    await rmdir(target.systemPath);
    return revisionOf(stats);
  });
}

const ONLY_FILTERED =
  'holds only entries that listings leave out. If they are dotfiles such as .DS_Store, change_paths deletes it with them. If you lack that tool, ask the person at the server to delete it, or to pass --extras.';
