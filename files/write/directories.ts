import { closeSync } from 'node:fs';
import { mkdir, rmdir } from 'node:fs/promises';
import type { Log } from '../../contract/log.js';
import { openBeneath } from '../../linux/open-beneath.js';
import type { Folder } from '../../settings/settings.js';
import { hasCode } from '../errors.js';
import { notDirectoryError, statEntry } from '../open.js';
import { nameOf, parentOf } from '../path.js';
import { assertRevision, revisionOf } from '../revision.js';
import { changeEntry, statOf } from './change-entry.js';
import { clearAbandonedTemps } from './temp-file.js';

/** Makes one directory and gives its revision. */
export function createDirectory(folder: Folder, path: string, log: Log): Promise<string> {
  return changeEntry(folder, path, 'create', log, async (entry) => {
    await mkdir(entry.at);
    return revisionOf(statOf(entry));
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
  return changeEntry(folder, path, 'alter', log, async (entry) => {
    const stats = statOf(entry);
    if (!stats.isDirectory()) throw notDirectoryError(folder, entry.path, stats);
    assertRevision(folder, entry.path, stats, expectedRevision);

    // No tool can see what a crash left here, so nothing else could empty the directory.
    const fd = openBeneath(entry.parentFd, nameOf(entry.path));
    await clearAbandonedTemps(fd);
    closeSync(fd);

    await rmdir(entry.at);
    return revisionOf(stats);
  });
}
