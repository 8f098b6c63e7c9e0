import { accessSync, type BigIntStats, closeSync, constants, fstatSync, lstatSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { systemCodeOf } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import { descriptorPath } from '../../linux/open-beneath.js';
import type { Folder } from '../../settings/settings.js';
import { entryPath } from '../entries.js';
import { hasCode, pathError, writeError } from '../errors.js';
import { assertChangeable } from '../filters.js';
import { openDirectory } from '../open.js';
import { nameOf, normalisePath, parentOf } from '../path.js';
import { inTurn } from './in-turn.js';

/** One name in an open directory. */
export interface Entry {
  readonly folder: Folder;
  readonly path: string;
  readonly parentFd: number;
  /** For system calls that follow no final link. */
  readonly at: string;
}

/**
 * The frame of every change: applies the filters, opens the parent, waits for earlier changes to
 * the same name, runs `change` and syncs the parent. The caller holds the writer lease.
 */
export function changeEntry<T>(
  folder: Folder,
  path: string,
  intent: 'create' | 'alter',
  log: Log,
  change: (entry: Entry) => Promise<T>,
): Promise<T> {
  return withEntry(folder, path, intent, log, (entry) => {
    // Keyed by inode, because two workdirs may hold the same directory.
    const { dev, ino } = fstatSync(entry.parentFd, { bigint: true });
    return inTurn(`${dev}:${ino}/${nameOf(entry.path)}`, () => change(entry));
  });
}

/** `changeEntry` without the wait, for a name that the kernel will refuse if it is taken. */
export async function withEntry<T>(
  folder: Folder,
  typed: string,
  intent: 'create' | 'alter',
  log: Log,
  change: (entry: Entry) => Promise<T>,
): Promise<T> {
  const path = normalisePath(folder, typed);
  assertChangeable(folder, path);
  const parentFd = openParent(folder, path, intent);
  try {
    const result = await change({ folder, path, parentFd, at: entryPath(parentFd, nameOf(path)) });
    // The change is made and visible, so reporting a failure now would invite a second one.
    await syncDirectory(parentFd).catch((error: unknown) =>
      log.warn('directory_fsync_failed', { workdir: folder.alias, cause: systemCodeOf(error) }),
    );
    return result;
  } catch (error) {
    const refusal = writeError(error, folder, path);
    if (!hasCode(refusal, 'ACCESS_DENIED') || !isClosedToWriting(parentFd)) throw refusal;
    const detail = "is a directory in which the server's user may not write.";
    throw pathError('ACCESS_DENIED', folder, parentOf(path), detail);
  } finally {
    closeSync(parentFd);
  }
}

export const statOf = (entry: Entry): BigIntStats => lstatSync(entry.at, { bigint: true });

export const isTaken = (entry: Entry): boolean =>
  lstatSync(entry.at, { throwIfNoEntry: false }) !== undefined;

function openParent(folder: Folder, path: string, intent: 'create' | 'alter'): number {
  try {
    return openDirectory(folder, parentOf(path)).fd;
  } catch (error) {
    if (intent === 'alter' || !hasCode(error, 'PATH_NOT_FOUND')) throw error;
    const detail = 'has no parent directory. Make it with create_directory, passing `parents`.';
    throw pathError('PARENT_NOT_FOUND', folder, path, detail);
  }
}

function isClosedToWriting(fd: number): boolean {
  try {
    accessSync(descriptorPath(fd), constants.W_OK);
    return false;
  } catch (error) {
    return systemCodeOf(error) === 'EACCES';
  }
}

async function syncDirectory(fd: number): Promise<void> {
  const directory = await open(descriptorPath(fd));
  try {
    await directory.sync();
  } finally {
    await directory.close();
  }
}
