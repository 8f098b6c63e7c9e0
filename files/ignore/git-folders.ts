import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isInside } from '../../leases/is-inside.js';
import { spellPath } from '../../linux/names.js';
import { unlessUnreadable } from '../../linux/unless.js';
import {
  type ByteString,
  readIfPresent,
  statusAt,
  textOf,
  toBuffer,
  toByteString,
} from './bytes.js';
import { settingsIn } from './git-config.js';

/** Absolute paths with no link in them, spelled as in `linux/names.ts`. */
export interface GitFolders {
  readonly workTree: string;
  /** Holds the index and `HEAD`. */
  readonly gitDir: string;
  /** Holds the objects, refs, config and hooks. It is `gitDir`, except in a linked work tree. */
  readonly commonDir: string;
}

/** The nearest repository at or above `path`. See `pointsBack` before you trust it. */
export function findGitFolders(path: string): GitFolders | undefined {
  const real = realPath(toByteString(path));
  const above = dirname(real ?? path);
  return gitFoldersAt(path) ?? ((real ?? path) === above ? undefined : findGitFolders(above));
}

/** The repository whose top is `workTree`. Git takes a `.git` with no `HEAD` for an ordinary entry. */
export function gitFoldersAt(workTree: string): GitFolders | undefined {
  const folders = followDotGit(workTree);
  return folders && hasHead(folders) ? folders : undefined;
}

export const hasHead = ({ gitDir }: GitFolders): boolean =>
  statusAt(toByteString(join(gitDir, 'HEAD')))?.isFile() ?? false;

/** Where the `.git` in `top` leads, as gitrepository-layout(5) describes. No program is run. */
export function followDotGit(top: string): GitFolders | undefined {
  const dotGit = toByteString(join(top, '.git'));
  const status = statusAt(dotGit);
  if (!status) return undefined;
  const workTree = realPath(toByteString(top));
  const gitDir = status.isDirectory() ? realPath(dotGit) : followPointer(top, '.git', 'gitdir: ');
  if (!workTree || !gitDir) return undefined;
  const isLinked = statusAt(toByteString(join(gitDir, 'commondir'))) !== undefined;
  const commonDir = isLinked ? followPointer(gitDir, 'commondir') : gitDir;
  return commonDir ? { workTree, gitDir, commonDir } : undefined;
}

/**
 * Whether the git folders belong to this work tree. Whoever can write in a work tree can point its
 * `.git` at any repository, but cannot make that repository point back, as `git worktree add` and
 * `git submodule` do.
 */
export function pointsBack({ workTree, gitDir, commonDir }: GitFolders): boolean {
  if (isInside(gitDir, workTree)) return isInside(commonDir, workTree);
  if (gitDir !== commonDir) {
    const isListed = gitDir === join(commonDir, 'worktrees', basename(gitDir));
    return isListed && followPointer(gitDir, 'gitdir') === join(workTree, '.git');
  }
  return ['config', 'config.worktree'].some((name) => {
    const config = textOf(readIfPresent(toByteString(join(gitDir, name))));
    const named = new Map(settingsIn(config)).get('core.worktree');
    return named !== undefined && realPathFrom(gitDir, named) === workTree;
  });
}

const MAX_POINTER_BYTES = 4200;

/** Where the path in one of git's small files leads. */
export function followPointer(folder: string, name: string, prefix = ''): string | undefined {
  const file = toByteString(join(folder, name));
  const text = textOf(readIfPresent(file, { maxBytes: MAX_POINTER_BYTES }));
  if (!text.startsWith(prefix)) return undefined;
  return realPathFrom(folder, text.slice(prefix.length).replace(/[\r\n]+$/, ''));
}

/** The path is not normalised first, because git resolves `link/..` through the link. */
function realPathFrom(folder: string, path: ByteString): string | undefined {
  if (path === '' || path.includes('\0')) return undefined;
  return realPath(path.startsWith('/') ? path : `${toByteString(folder)}/${path}`);
}

const realPath = (path: ByteString): string | undefined =>
  unlessUnreadable(() => spellPath(realpathSync.native(toBuffer(path), 'buffer')));
