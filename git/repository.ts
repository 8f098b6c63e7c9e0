import { constants } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { pathError } from '../files/errors.js';
import { isVisible } from '../files/filters.js';
import { openFile, statEntry } from '../files/open.js';
import { joinPath, parentOf } from '../files/path.js';
import { assertProgramCanTake } from '../files/resolve-directory.js';
import { statusOf, type Walker, walkFolder } from '../files/walk.js';
import { spellPath } from '../linux/names.js';
import type { Folder } from '../settings/settings.js';
import type { GitFolders } from './safe-git.js';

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
export async function findRepository(folder: Folder, path: string): Promise<Repository> {
  const root = findRoot(folder, path);
  assertProgramCanTake(folder, root);
  const dotGit = joinPath(root, '.git');
  const gitDir = statEntry(folder, dotGit)?.isDirectory() ? dotGit : follow(folder, root, dotGit);
  const pointer = joinPath(gitDir, 'commondir');
  const commonDir = statEntry(folder, pointer) ? follow(folder, root, pointer) : gitDir;

  // A `.git` file can borrow the history of another folder, so that folder's filters apply too.
  const owner = commonDir.replace(/(^|\/)\.git(\/modules)?(?=\/|$)/g, '').replace(/^\//, '');
  if (!isVisible(folder, owner)) throw notConfined(folder, root, ELSEWHERE);
  for (const directory of new Set([gitDir, commonDir])) {
    if (await hasLinks(folder, directory)) {
      throw notConfined(folder, root, 'has a symbolic link or special file in its git folder');
    }
  }
  if (statEntry(folder, joinPath(commonDir, 'objects/info/alternates'))?.size) {
    throw notConfined(folder, root, 'borrows objects from another repository (alternates)');
  }

  const absolute = (inside: string): string => join(folder.root, inside);
  const prefixes = [...new Set([root, owner])];
  return {
    folder,
    root,
    folders: { workTree: absolute(root), gitDir: absolute(gitDir), commonDir: absolute(commonDir) },
    pathOf: (name) => joinPath(root, spell(name)),
    shows: (name) =>
      !FORGED_NAME.test(name) &&
      prefixes.every((prefix) => isVisible(folder, joinPath(prefix, spell(name)))),
  };
}

const spell = (name: string): string => spellPath(Buffer.from(name, 'latin1'));

/** Git writes no such name, but it reads one from an index or a tree that was made by hand. */
const FORGED_NAME = /^\/|\/\/|(^|\/)(\.|\.\.|\.git)(\/|$)/i;

const DATA_FOLDERS = ['objects', 'refs', 'reftable', 'logs', 'info'];
const MAX_POINTER_BYTES = 4200;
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

/** The directory that a `.git` or `commondir` file names. */
function follow(folder: Folder, root: string, file: string): string {
  const stats = statEntry(folder, file);
  if (!stats?.isFile() || stats.size > MAX_POINTER_BYTES)
    throw notConfined(folder, root, ELSEWHERE);
  const { handle } = openFile(folder, file);
  try {
    const named = handle
      .readAll()
      .toString()
      .replace(/[\r\n]+$/, '');
    const target = file.endsWith('.git') ? named.replace(/^gitdir: /, '') : named;
    const path = relative(folder.root, resolve(folder.root, parentOf(file), target));
    // Git would resolve `link/..` through the link, so `..` may stand only at the start.
    const isPlain = !target
      .replace(/^(\.\.(\/|$))+/, '')
      .split('/')
      .includes('..');
    const isInside = isPlain && !/^\.\.(\/|$)|\0/.test(path);
    if (isInside && statEntry(folder, path)?.isDirectory()) return path;
    throw notConfined(folder, root, ELSEWHERE);
  } finally {
    handle.close();
  }
}

/** Git follows links in its own folder. Of the folders in `start`, it is given only `DATA_FOLDERS`. */
async function hasLinks(folder: Folder, start: string): Promise<boolean> {
  let isFound = false;
  const walker: Walker = {
    select(entry, directory) {
      const isOnTop = directory.path === start;
      // Hooks are often linked, and a file system monitor keeps a socket here. Neither is opened.
      if (entry.type === 'file' || (isOnTop && entry.name === 'hooks')) return false;
      if (entry.type === 'directory') return !isOnTop || DATA_FOLDERS.includes(entry.name);
      const status = statusOf(entry, directory);
      isFound ||= status !== undefined && (status.mode & constants.S_IFMT) !== constants.S_IFSOCK;
      return false;
    },
    onUnreadable(path) {
      throw pathError('ACCESS_DENIED', folder, path, "cannot be listed by the server's user.");
    },
  };
  await walkFolder(folder, walker, { start });
  return isFound;
}

const notConfined = (folder: Folder, root: string, reason: string): Error =>
  pathError(
    'REPOSITORY_NOT_CONFINED',
    folder,
    root,
    `${reason}, so git could read what this workdir does not show. The person at the server must run git there.`,
  );
