import { constants } from 'node:fs';
import { isDraftName } from '../../linux/write-whole.js';
import type { Folder } from '../../settings/settings.js';
import { pathError } from '../errors.js';
import { isVisible } from '../filters.js';
import { isWithin, nameOf, parentOf } from '../path.js';
import { VERSION_CONTROL } from '../search/selection.js';
import { type Walker, walkFolder } from '../walk.js';

export interface PathChange {
  readonly action: 'move' | 'copy' | 'delete';
  readonly path: string;
  /** Absent for a deletion. */
  readonly destination?: string | undefined;
}

/**
 * Checks that a directory may be moved, copied or deleted whole, and counts its files. Dotfiles such
 * as `.DS_Store` go with it. A denied file or a repository's data does not, so either refuses it.
 */
export async function assertMayTake(
  folder: Folder,
  { action, path: start, destination }: PathChange,
  { maxEntries, signal }: { readonly maxEntries: number; readonly signal: AbortSignal },
): Promise<number> {
  const refusal = (why: string): Error =>
    pathError('DENIED_PATH', folder, start, `cannot be taken whole: ${why}. Name what may go.`);
  const withDotfiles = { ...folder, filters: { ...folder.filters, allow_hidden: true } };
  if (destination && folder.reservedPaths.some((reserved) => isWithin(reserved, destination))) {
    throw refusal("the server's own files belong at its destination");
  }
  let files = 0;
  const walker: Walker<Set<string>> = {
    maxEntries,
    enter({ handle }) {
      if (action === 'delete') handle.assertAccess(constants.W_OK | constants.X_OK);
      return new Set();
    },
    select({ name, path, type }, { handle, state: bareParts }) {
      if (type === 'file' && isDraftName(name)) return false;
      if (BARE_REPOSITORY.includes(name)) bareParts.add(name);
      if (VERSION_CONTROL.includes(name.toLowerCase()) || bareParts.size === 3) {
        throw refusal(`${nameOf(parentOf(path))} is a repository`);
      }
      if (!isVisible(withDotfiles, path)) throw refusal('it holds something that is denied');
      if (destination && !isVisible(withDotfiles, destination + path.slice(start.length))) {
        throw refusal('part of it would be denied at its destination');
      }
      if (action !== 'move' && type === 'other') throw refusal('it holds a FIFO, socket or device');
      if (action !== 'move' && type === 'file') handle.openListedFile(name).close();
      if (type !== 'directory') files += 1;
      return type === 'directory';
    },
  };
  const { capped, skipped } = await walkFolder(folder, walker, { start, signal });
  if (capped) throw refusal(`it has over ${maxEntries} entries`);
  if (skipped > 0) throw refusal('a folder in it cannot be read');
  return files;
}

/** Git takes a directory that has these for a repository. */
const BARE_REPOSITORY = ['HEAD', 'objects', 'refs'];
