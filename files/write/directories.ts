import { mkdir, rmdir } from 'node:fs/promises';
import type { Log } from '../../contract/log.js';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import type { Folder } from '../../settings/settings.js';
import { hasCode } from '../errors.js';
import { notDirectoryError, statEntry } from '../open.js';
import { parentOf } from '../path.js';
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
    await clearAbandonedTemps(directory);
    directory.close();

    await rmdir(target.systemPath);
    return revisionOf(stats);
  });
}
