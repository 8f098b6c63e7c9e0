import { lossyPath, spellPath } from '../linux/names.js';
import type { Folder } from '../settings/settings.js';
import { forEachEntry } from './entries.js';
import { hasCode, pathError } from './errors.js';
import { isVisible } from './filters.js';
import { appearance, roughly, showInvisibles } from './lookalikes.js';
import { openDirectory, statEntry, withOpened } from './open.js';
import { Pacer } from './pacer.js';
import { joinPath } from './path.js';

/**
 * The path on disk of something that must exist. Each name is taken exactly, or else as the one
 * visible name that looks the same. `path` has been checked, and so has the result.
 */
export async function locate(folder: Folder, path: string): Promise<string> {
  if (statEntry(folder, path)) return path;
  const { found, missing, suggestions } = await matchOnDisk(folder, path);
  if (missing.length === 0) return found;
  const hint =
    suggestions.length > 0
      ? `Did you mean ${suggestions.map(showInvisibles).join(' or ')}?`
      : 'list_directory and find_files show what does.';
  throw pathError('PATH_NOT_FOUND', folder, path, `does not exist. ${hint}`);
}

/** As `locate`, for read and download, whose contract has its own code for a file used as a parent. */
export function locateReadable(folder: Folder, path: string): Promise<string> {
  return locate(folder, path).catch((error: unknown) => {
    if (!hasCode(error, 'NOT_A_DIRECTORY')) throw error;
    throw pathError('NOT_A_FILE', folder, path, 'has a parent that is not a directory.');
  });
}

/** As `locate`, for something to be made: what is missing stays as typed. */
export async function locateNew(folder: Folder, path: string): Promise<string> {
  if (statEntry(folder, path)) return path;
  const { found, missing } = await matchOnDisk(folder, path);
  return missing.reduce(joinPath, found);
}

interface PartialMatch {
  /** The leading part of the path that exists, as it is spelled on disk. */
  readonly found: string;
  /** The names after it, as they were typed. */
  readonly missing: readonly string[];
  readonly suggestions: readonly string[];
}

const MAX_SUGGESTIONS = 3;

async function matchOnDisk(folder: Folder, path: string): Promise<PartialMatch> {
  const names = path.split('/');
  let found = '';
  for (const [index, name] of names.entries()) {
    // A real name that looks like an escaped one can be typed as it is.
    const exact = [name, spellPath(Buffer.from(name))]
      .map((spelling) => joinPath(found, spelling))
      .find((candidate) => isVisible(folder, candidate) && statEntry(folder, candidate));
    if (exact !== undefined) {
      found = exact;
      continue;
    }
    const { same, similar } = await findLookalikes(folder, found, name);
    if (same.length !== 1) {
      const suggestions = [...same.sort(), ...similar.sort()].slice(0, MAX_SUGGESTIONS);
      return { found, missing: names.slice(index), suggestions };
    }
    [found = ''] = same;
  }
  return { found, missing: [], suggestions: [] };
}

async function findLookalikes(
  folder: Folder,
  directory: string,
  name: string,
): Promise<{ same: string[]; similar: string[] }> {
  const look = appearance(name);
  const outline = roughly(lossyPath(look));
  const same: string[] = [];
  const similar: string[] = [];
  await withOpened(openDirectory, folder, directory, ({ handle }) =>
    forEachEntry(handle, new Pacer(), (entry) => {
      const entryLook = appearance(entry.name);
      if (roughly(lossyPath(entryLook)) !== outline) return;
      const path = joinPath(directory, entry.name);
      if (isVisible(folder, path)) (entryLook === look ? same : similar).push(path);
    }),
  ).catch((error: unknown) => {
    // Exact names still work in a directory that cannot be listed.
    if (!hasCode(error, 'ACCESS_DENIED')) throw error;
  });
  return { same, similar };
}
