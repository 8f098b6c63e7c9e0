import { type BigIntStats, constants, lstatSync } from 'node:fs';
import { systemCodeOf } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import type { SystemPath } from '../../linux/names.js';
import type { Folder } from '../../settings/settings.js';
import { hasCode, pathError, writeError } from '../errors.js';
import { assertChangeable } from '../filters.js';
import { openDirectory } from '../open.js';
import { nameOf, normalisePath, parentOf } from '../path.js';
import { oneAtATime } from './one-at-a-time.js';

/** The name that a change creates, alters or removes. */
export interface Target {
  readonly folder: Folder;
  readonly path: string;
  readonly parent: DirectoryHandle;
  /** Its name in `parent`. */
  readonly name: string;
  /** From `parent.pathOf`, so only for calls that do not follow a final link. */
  readonly systemPath: SystemPath;
}

/**
 * Every change goes through here. It applies the filters, opens the parent, waits for earlier changes to
 * the same name, runs `change` and syncs the parent. The caller holds the writer lease.
 */
export function changeEntry<T>(
  folder: Folder,
  path: string,
  intent: 'create' | 'alter',
  log: Log,
  change: (target: Target) => Promise<T>,
): Promise<T> {
  return changeEntryAtOnce(folder, path, intent, log, (target) => {
    // Keyed by inode, because two workdirs may hold the same directory.
    const { dev, ino } = target.parent.stat();
    return oneAtATime(`${dev}:${ino}/${target.name}`, () => change(target));
  });
}

/** `changeEntry` without the wait, for a name that the kernel will refuse if it is taken. */
export async function changeEntryAtOnce<T>(
  folder: Folder,
  typed: string,
  intent: 'create' | 'alter',
  log: Log,
  change: (target: Target) => Promise<T>,
): Promise<T> {
  const path = normalisePath(folder, typed);
  assertChangeable(folder, path);
  const name = nameOf(path);
  const parent = openParent(folder, path, intent);
  try {
    const result = await change({ folder, path, parent, name, systemPath: parent.pathOf(name) });
    // The change is made and visible, so reporting a failure would make the caller repeat it.
    await parent
      .sync()
      .catch((error: unknown) =>
        log.warn('directory_fsync_failed', { workdir: folder.alias, cause: systemCodeOf(error) }),
      );
    return result;
  } catch (error) {
    const refusal = writeError(error, folder, path);
    if (!hasCode(refusal, 'ACCESS_DENIED') || !isWriteDenied(parent)) throw refusal;
    const detail = "is a directory in which the server's user may not write.";
    throw pathError('ACCESS_DENIED', folder, parentOf(path), detail);
  } finally {
    parent.close();
  }
}

export const statOf = (target: Target): BigIntStats =>
  lstatSync(target.systemPath, { bigint: true });

export const isTaken = (target: Target): boolean =>
  lstatSync(target.systemPath, { throwIfNoEntry: false }) !== undefined;

function openParent(folder: Folder, path: string, intent: 'create' | 'alter'): DirectoryHandle {
  try {
    return openDirectory(folder, parentOf(path)).handle;
  } catch (error) {
    if (intent === 'alter' || !hasCode(error, 'PATH_NOT_FOUND')) throw error;
    const detail = 'has no parent directory. Make it with create_directory, passing `parents`.';
    throw pathError('PARENT_NOT_FOUND', folder, path, detail);
  }
}

function isWriteDenied(directory: DirectoryHandle): boolean {
  try {
    directory.assertAccess(constants.W_OK);
    return false;
  } catch (error) {
    return systemCodeOf(error) === 'EACCES';
  }
}
