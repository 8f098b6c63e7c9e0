import { realpathSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathError } from '../files/errors.js';
import { isVisible } from '../files/filters.js';
import { type ByteString, toByteString } from '../files/ignore/bytes.js';
import {
  findGitFolders,
  followDotGit,
  type GitFolders,
  pointsBack,
} from '../files/ignore/git-folders.js';
import { statEntry } from '../files/open.js';
import { joinPath } from '../files/path.js';
import { assertProgramCanTake } from '../files/resolve-directory.js';
import { isInside } from '../leases/is-inside.js';
import { spellPath } from '../linux/names.js';
import type { Folder } from '../settings/settings.js';
import { notConfined } from './errors.js';

/** A repository as far as it lies in `folder`. */
export interface Repository {
  readonly folder: Folder;
  /** The top of its work tree, relative to the folder. Empty if it is at or above the root. */
  readonly root: string;
  /** If the folder is only a part of the work tree, that part's name with a `/` after it. */
  readonly prefix: ByteString;
  /** The end of a command, which keeps git to that part. */
  readonly pathspec: readonly string[];
  readonly folders: GitFolders;
  /** The folder's path for a name as git prints it. */
  readonly pathOf: (name: ByteString) => string;
  /** The reverse. */
  readonly nameOf: (path: string) => ByteString;
  /** Whether a name as git prints it is in the folder, and passes the filters. */
  readonly shows: (name: ByteString) => boolean;
}

/** The nearest repository at or above `path`. */
export function findRepository(folder: Folder, path: string): Repository {
  const root = findRoot(folder, path);
  assertProgramCanTake(folder, root);
  const top = realpathSync(folder.root);
  const hasOwn = statEntry(folder, joinPath(root, '.git')) !== undefined;
  const folders = hasOwn ? followDotGit(join(top, root)) : findAbove(folder, top, path);
  const isWhole = folders && isInside(folders.gitDir, top) && isInside(folders.commonDir, top);
  if (!folders || !(isWhole || (pointsBack(folders) && !folder.lenders))) {
    throw notConfined({ folder, root }, ELSEWHERE);
  }

  // A `.git` file can borrow the history of another folder, so that folder's filters apply too.
  const owner = isInside(folders.commonDir, top)
    ? relative(top, folders.commonDir)
        .replace(/(^|\/)\.git(\/modules)?(?=\/|$)/g, '')
        .replace(/^\//, '')
    : root;
  if (!isVisible(folder, owner)) throw notConfined({ folder, root }, ELSEWHERE);

  const part = hasOwn ? '' : `${relative(folders.workTree, top)}/`;
  const prefix = toByteString(part);
  const bases = [...new Set([root, owner])];
  const below = (base: string, name: string): string =>
    joinPath(base, spell(name.slice(prefix.length)));
  return {
    folder,
    root,
    prefix,
    pathspec: part ? ['--', part] : ['--'],
    folders,
    pathOf: (name) => below(root, name),
    nameOf: (path) => prefix + toByteString(path.slice(root.length).replace(/^\//, '')),
    shows: (name) =>
      name.startsWith(prefix) &&
      !FORGED_NAME.test(name) &&
      bases.every((base) => isVisible(folder, below(base, name))),
  };
}

/** As git does, this passes over another user's repository. Nothing above a private copy is its own. */
function findAbove(folder: Folder, top: string, path: string): GitFolders {
  const folders = folder.lenders ? undefined : findGitFolders(top);
  const isUsers =
    folders && [process.getuid?.(), statSync(top).uid].includes(statSync(folders.gitDir).uid);
  if (folders && isUsers) return folders;
  const detail = 'is in no git repository. Pass the folder of one as `path`.';
  throw pathError('NOT_A_REPOSITORY', folder, path, detail);
}

const spell = (name: string): string => spellPath(Buffer.from(name, 'latin1'));

/** Git writes no such name, but it reads one from an index or a tree that was made by hand. */
const FORGED_NAME = /^\/|\/\/|(^|\/)(\.|\.\.|\.git)(\/|$)/i;

const ELSEWHERE =
  'has a .git that leads to a filtered folder, or to a repository that does not list this work tree';

function findRoot(folder: Folder, path: string): string {
  let nearest = '';
  let directory = '';
  for (const name of path === '' ? [] : path.split('/')) {
    directory = joinPath(directory, name);
    if (!statEntry(folder, directory)?.isDirectory()) break;
    if (statEntry(folder, joinPath(directory, '.git'))) nearest = directory;
  }
  return nearest;
}
