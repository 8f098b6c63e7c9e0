import { realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathError } from '../files/errors.js';
import { isVisible } from '../files/filters.js';
import { followDotGit, type GitFolders } from '../files/ignore/git-folders.js';
import { statEntry } from '../files/open.js';
import { joinPath } from '../files/path.js';
import { assertProgramCanTake } from '../files/resolve-directory.js';
import { isInside } from '../leases/is-inside.js';
import { spellPath } from '../linux/names.js';
import type { Folder } from '../settings/settings.js';
import { notConfined } from './errors.js';

/** A repository whose files and history all lie in `folder`. */
export interface Repository {
  readonly folder: Folder;
  /** The top of its work tree, relative to the folder. */
  readonly root: string;
  readonly folders: GitFolders;
  /** The folder's path for a name as git prints it. */
  pathOf(name: string): string;
  /** Whether a name as git prints it passes the filters. */
  shows(name: string): boolean;
}

/** The nearest repository at or above `path`. The search ends at the folder's root. */
export function findRepository(folder: Folder, path: string): Repository {
  const root = findRoot(folder, path);
  assertProgramCanTake(folder, root);
  const top = realpathSync(folder.root);
  const folders = followDotGit(join(top, root));
  if (!folders || !isInside(folders.gitDir, top) || !isInside(folders.commonDir, top)) {
    throw notConfined({ folder, root }, ELSEWHERE);
  }

  // A `.git` file can borrow the history of another folder, so that folder's filters apply too.
  const owner = relative(top, folders.commonDir)
    .replace(/(^|\/)\.git(\/modules)?(?=\/|$)/g, '')
    .replace(/^\//, '');
  if (!isVisible(folder, owner)) throw notConfined({ folder, root }, ELSEWHERE);

  const prefixes = [...new Set([root, owner])];
  return {
    folder,
    root,
    folders,
    pathOf: (name) => joinPath(root, spell(name)),
    shows: (name) =>
      !FORGED_NAME.test(name) &&
      prefixes.every((prefix) => isVisible(folder, joinPath(prefix, spell(name)))),
  };
}

const spell = (name: string): string => spellPath(Buffer.from(name, 'latin1'));

/** Git writes no such name, but it reads one from an index or a tree that was made by hand. */
const FORGED_NAME = /^\/|\/\/|(^|\/)(\.|\.\.|\.git)(\/|$)/i;

const ELSEWHERE = 'keeps its history outside the workdir, or in a filtered folder';

function findRoot(folder: Folder, path: string): string {
  let nearest = '';
  let directory = '';
  for (const name of path === '' ? [] : path.split('/')) {
    directory = joinPath(directory, name);
    if (!statEntry(folder, directory)?.isDirectory()) break;
    if (statEntry(folder, joinPath(directory, '.git'))) nearest = directory;
  }
  if (statEntry(folder, joinPath(nearest, '.git'))) return nearest;
  const detail =
    'is in no git repository that begins inside the workdir. Pass the folder of one as `path`.';
  throw pathError('NOT_A_REPOSITORY', folder, path, detail);
}
