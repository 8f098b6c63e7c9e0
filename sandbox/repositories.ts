// Git runs what its config and hooks name, later and outside any sandbox. So no task may change them.

import { dirname, join, resolve } from 'node:path';
import { readIfPresent, textOf, toByteString } from '../files/ignore/bytes.js';
import { settingsIn } from '../files/ignore/git-config.js';
import {
  followDotGit,
  followPointer,
  gitFoldersAt,
  pointsBack,
} from '../files/ignore/git-folders.js';
import { isInside } from '../leases/is-inside.js';
import { empty, type Mount, writable } from '../linux/bubblewrap.js';
import { entriesOf, isClosed, statusAt } from './look.js';
import { STEERING, Steering } from './steering.js';
import { words } from './words.js';

/** The git folder of a workdir that is a linked work tree or a submodule, which lies outside it. */
export function gitFolderOutside(root: string, workdirs: readonly string[]): Mount[] {
  const folders = gitFoldersAt(root);
  if (!folders || isInside(folders.commonDir, root) || !pointsBack(folders)) return [];
  const { commonDir } = folders;
  // In another workdir, a task can make any folder point back.
  if (workdirs.some((each) => isInside(commonDir, each)) && !IN_GIT_FOLDER.test(commonDir))
    return [];
  // A bare repository may hold its other work trees.
  const others = entriesOf(commonDir)
    .filter(({ name }) => !GITS_OWN.includes(name))
    .map(({ name }) => join(commonDir, name))
    .filter((path) => path !== root && statusAt(path)?.isDirectory());
  return [writable(commonDir), ...(commonDir.split('/').includes('.git') ? [] : others.map(empty))];
}

const IN_GIT_FOLDER = /\.(?:git|bare)(?:\/|$)/;
const GITS_OWN = words('objects refs reftable logs hooks info worktrees modules lfs rr-cache');

/** The linked work trees that a git folder lists, and that agree. */
const workTreesOf = (place: string): string[] =>
  entriesOf(join(place, 'worktrees')).flatMap(({ name }) => {
    const gitDir = join(place, 'worktrees', name);
    const tree = dirname(followPointer(gitDir, 'gitdir') ?? '/');
    return followDotGit(tree)?.gitDir === gitDir ? [tree] : [];
  });

/** Paths as the sandbox has them. */
export interface GitGuards {
  /** They stay writable, and cannot be replaced. */
  readonly folders: string[];
  readonly readOnly: string[];
  readonly workTrees: string[];
  /** Each is to be restored after the task. */
  readonly steerings: Steering[];
}

/** `placeOf` gives the machine's own path for one of the sandbox, unless it has a link in it. */
export function guardGitFolder(
  at: string,
  placeOf: (path: string) => string | undefined,
  guards: GitGuards,
): void {
  const place = placeOf(at);
  if (place === undefined || !statusAt(place)?.isDirectory()) return;
  if (isClosed(place)) return void guards.readOnly.push(at);
  // An empty one is a mount point of an agent's own sandbox.
  if (entriesOf(place).length === 0) return;
  const [steering, workTrees] = [new Steering(place), workTreesOf(place)];
  guards.steerings.push(steering);
  guards.folders.push(at);
  guards.workTrees.push(...workTrees);
  guards.readOnly.push(
    ...STEERING.map((name) => resolve(at, steering.links.get(name) ?? name)),
    ...namedInConfig(at, place, workTrees),
  );
  for (const name of ['worktrees', 'modules']) guardAllIn(join(at, name), placeOf, guards);
}

/** A submodule's name may have slashes in it. */
function guardAllIn(
  at: string,
  placeOf: (path: string) => string | undefined,
  guards: GitGuards,
): void {
  const place = placeOf(at);
  if (place === undefined || !statusAt(place)?.isDirectory()) return;
  // Git may prune a work tree that has gone, as one in an earlier task's /tmp has.
  const has = (name: string): boolean => statusAt(join(place, name)) !== undefined;
  if (has('gitdir') && !has('locked') && !followPointer(place, 'gitdir')) return;
  if (isClosed(place) || STEERING.some((name) => statusAt(join(place, name))?.isFile())) {
    return guardGitFolder(at, placeOf, guards);
  }
  guards.folders.push(at);
  for (const { name } of entriesOf(place)) guardAllIn(join(at, name), placeOf, guards);
}

/** A folder of hooks, as husky names one, and included files. */
function namedInConfig(at: string, place: string, workTrees: readonly string[]): string[] {
  const settings = [...settingsIn(textOf(readIfPresent(toByteString(join(place, 'config')))))];
  const tops = [resolve(at, new Map(settings).get('core.worktree') ?? '..'), ...workTrees];
  return settings.flatMap(([key, path]) => {
    if (/^include(?:if)?\b.*\.path$/i.test(key)) return [resolve(at, path)];
    if (key.toLowerCase() !== 'core.hookspath') return [];
    // Husky's own scripts in `_` run those beside it.
    const folders = tops.map((top) => resolve(top, path.replace(/\/_\/?$/, '')));
    return folders.filter((folder) => !tops.includes(folder));
  });
}
