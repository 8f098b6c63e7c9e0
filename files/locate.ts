import { lossyPath, spellPath } from '../linux/names.js';
import type { Folder } from '../settings/settings.js';
import { hasCode, pathError } from './errors.js';
import { assertVisible, isVisible } from './filters.js';
import { LinkResolver } from './links.js';
import { appearance, roughly, showInvisibles } from './lookalikes.js';
import { namesIn, statEntry, statWithoutLinks } from './open.js';
import { Pacer } from './pacer.js';
import { joinPath } from './path.js';

/**
 * The path on disk of something that must exist. Each name is taken exactly, or else as the one
 * visible name that looks the same. `path` has been checked, and so has the result. It follows no
 * symbolic link, so it is the one to use for a change.
 */
export async function locate(folder: Folder, path: string): Promise<string> {
  if (statEntry(folder, path)) return path;
  return wholePath(folder, path, await matchOnDisk(folder, path, 'none'));
}

/** As `locate`, for a read. The result is the real path, with the links in `path` followed. */
export async function locateThroughLinks(
  folder: Folder,
  path: string,
  follow: 'all' | 'parents' = 'all',
): Promise<string> {
  const stats = statWithoutLinks(folder, path);
  if (stats && !stats.isSymbolicLink()) return path;
  return wholePath(folder, path, await matchOnDisk(folder, path, follow));
}

/** For read and download, whose contract has its own code for a file used as a parent. */
export function locateReadable(folder: Folder, path: string): Promise<string> {
  return locateThroughLinks(folder, path).catch((error: unknown) => {
    if (!hasCode(error, 'NOT_A_DIRECTORY')) throw error;
    throw pathError('NOT_A_FILE', folder, path, 'has a parent that is not a directory.');
  });
}

/** As `locate`, for something to be made: what is missing stays as typed. */
export async function locateNew(folder: Folder, path: string): Promise<string> {
  if (statEntry(folder, path)) return path;
  const { found, missing } = await matchOnDisk(folder, path, 'none');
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

function wholePath(folder: Folder, path: string, match: PartialMatch): string {
  if (match.missing.length === 0) return match.found;
  const hint =
    match.suggestions.length > 0
      ? `Did you mean ${match.suggestions.map(showInvisibles).join(' or ')}?`
      : 'list_directory and find_files show what does.';
  throw pathError('PATH_NOT_FOUND', folder, path, `does not exist. ${hint}`);
}

async function matchOnDisk(
  folder: Folder,
  path: string,
  follow: 'all' | 'parents' | 'none',
): Promise<PartialMatch> {
  const names = path.split('/');
  const links = new LinkResolver(folder);
  const pacer = new Pacer();
  let found = '';
  for (const [index, name] of names.entries()) {
    if (pacer.due) await pacer.rest();
    if (links.hasFollowed) assertVisible(folder, joinPath(found, name));
    const { same, similar } = await findName(folder, found, name);
    if (same.length !== 1) {
      const suggestions = [...same.sort(), ...similar.sort()].slice(0, MAX_SUGGESTIONS);
      return { found, missing: names.slice(index), suggestions };
    }
    [found = ''] = same;
    const isParent = index < names.length - 1;
    if (follow === 'all' || (follow === 'parents' && isParent)) found = await links.resolve(found);
  }
  return { found, missing: [], suggestions: [] };
}

interface Candidates {
  readonly same: string[];
  readonly similar: string[];
}

async function findName(folder: Folder, directory: string, name: string): Promise<Candidates> {
  // A real name that looks like an escaped one can be typed as it is.
  const exact = [name, spellPath(Buffer.from(name))]
    .map((spelling) => joinPath(directory, spelling))
    .find((path) => isVisible(folder, path) && statEntry(folder, path));
  return exact ? { same: [exact], similar: [] } : findLookalikes(folder, directory, name);
}

async function findLookalikes(
  folder: Folder,
  directory: string,
  name: string,
): Promise<Candidates> {
  const look = appearance(name);
  const outline = roughly(lossyPath(look));
  const same: string[] = [];
  const similar: string[] = [];
  for (const entry of await namesIn(folder, directory)) {
    const entryLook = appearance(entry);
    const path = joinPath(directory, entry);
    if (roughly(lossyPath(entryLook)) === outline && isVisible(folder, path)) {
      (entryLook === look ? same : similar).push(path);
    }
  }
  return { same, similar };
}
