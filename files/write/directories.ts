import { mkdir, rmdir } from 'node:fs/promises';
import type { Log } from '../../contract/log.js';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import type { Folder } from '../../settings/settings.js';
import { forEachEntry } from '../entries.js';
import { hasCode, pathError } from '../errors.js';
import { isVisible } from '../filters.js';
import { notDirectoryError, statEntry } from '../open.js';
import { Pacer } from '../pacer.js';
import { joinPath, parentOf } from '../path.js';
import { assertRevision, revisionOf } from '../revision.js';
import { changeEntry, statOf } from './change-entry.js';
import { clearAbandonedTemps } from './temp-file.js';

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

    // A crash may have left temp files here, and no tool can see or delete those.
    const directory = DirectoryHandle.from(target.parent.openEntry(target.name));
    try {
      await clearAbandonedTemps(directory);
      await assertNotOnlyFiltered(folder, target.path, directory);
    } finally {
      directory.close();
    }

    await rmdir(target.systemPath);
    return revisionOf(stats);
  });
}

/** "Delete its entries first" would be no help where a listing shows none. */
async function assertNotOnlyFiltered(
  folder: Folder,
  path: string,
  directory: DirectoryHandle,
): Promise<void> {
  let hasOnlyFiltered = false;
  await forEachEntry(directory, new Pacer(), ({ name }) => {
    hasOnlyFiltered = !isVisible(folder, joinPath(path, name));
    return hasOnlyFiltered ? undefined : 'stop';
  }).catch(() => {
    // An empty directory can be removed without being read.
  });
  if (!hasOnlyFiltered) return;
  const detail =
    'holds only entries that listings leave out. If they are dotfiles such as .DS_Store, change_paths deletes it with them. If you lack that tool, ask the person at the server to delete it, or to pass --extras.';
  throw pathError('DIRECTORY_NOT_EMPTY', folder, path, detail);
}
