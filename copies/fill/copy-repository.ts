import { mkdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { readIfPresent, textOf, toByteString } from '../../files/ignore/bytes.js';
import {
  findGitFolders,
  type GitFolders,
  gitFoldersAt,
  pointsBack,
} from '../../files/ignore/git-folders.js';
import { records } from '../../git/process.js';
import { runGit, withSafeGit } from '../../git/safe-git.js';
import { ancestorsOf } from '../../history/tree.js';
import { isInside } from '../../leases/is-inside.js';
import type { Workspace } from '../../leases/workspace.js';
import type { Layout } from '../../persistence/copies.js';
import { copyTree } from './copy-tree.js';

/**
 * A copy's repository reads the original's objects through this folder of its `.git`. On the host
 * it is empty but for a pointer to them. In the sandbox, where the original's path shows the copy,
 * they are mounted here.
 */
export const BORROWED = 'borrowed';

/** Where a linked work tree's copy keeps what it shared with the others. */
const COMMON = 'common';

/** Large, or another work tree's, or a pointer out of the copy, or alive only while git runs. */
const LEFT_OUT =
  /^(?:objects|lfs|annex|modules|worktrees|commondir|gitdir|locked|borrowed|common)$|\.lock$/;

/** Whoever writes in a workdir can point a `.git` anywhere, so only a repository of its own counts. */
export const belongsTo = (root: string, folders: GitFolders): boolean =>
  pointsBack(folders) || [folders.gitDir, folders.commonDir].every((each) => isInside(each, root));

type Repository = Layout['repositories'][number];

/** Copies the repository whose top is `path`, from the workdir's root, if there is one. */
export async function copyRepositoryAt(
  { workdir, root }: Workspace,
  path: string,
  signal: AbortSignal,
): Promise<Repository | undefined> {
  const folders = gitFoldersAt(join(workdir.root, path));
  if (!folders || !belongsTo(workdir.root, folders)) return undefined;
  return { path, objects: await copyRepository(folders, join(root, path), signal) };
}

/** Copies the repository that the workdir is a part of, with its ignore rules but no other file. */
export async function copyOuterRepository(
  workspace: Workspace,
  scope: string,
  signal: AbortSignal,
): Promise<Repository[]> {
  const { workdir, root } = workspace;
  const outer = findGitFolders(join(workdir.root, scope))?.workTree;
  if (!outer || isInside(outer, workdir.root)) return [];
  const repository = await copyRepositoryAt(workspace, relative(workdir.root, outer), signal);
  if (!repository) return [];
  const [top, part] = [join(root, repository.path), relative(outer, workdir.root)];
  await skipAllBut(top, part, signal);
  mkdirSync(root, { recursive: true });
  for (const folder of ['', ...ancestorsOf([part])]) {
    const path = join(folder, '.gitignore');
    const rules = readIfPresent(toByteString(join(outer, path)), { followLink: false });
    if (rules) writeFileSync(join(top, path), rules);
  }
  return [repository];
}

/**
 * Gives the folder `to` a repository of its own, which starts as the original is now. Unlike a
 * `git worktree`, it shares no ref, stash or config. It gives the folder of the borrowed objects.
 */
async function copyRepository(
  { gitDir, commonDir }: GitFolders,
  to: string,
  signal: AbortSignal,
): Promise<string> {
  const own = join(to, '.git');
  const common = gitDir === commonDir ? own : join(own, COMMON);
  const choose = ({ path }: { path: string }): 'leave' | 'copy' =>
    LEFT_OUT.test(path) ? 'leave' : 'copy';
  await copyTree({ from: gitDir, to: own, choose, signal });
  if (common !== own) {
    await copyTree({ from: commonDir, to: common, choose, signal });
    writeFileSync(join(own, 'commondir'), `${COMMON}\n`);
  }

  const objects = join(commonDir, 'objects');
  const borrowed = common === own ? `../${BORROWED}` : `../../${BORROWED}`;
  for (const [folder, lender] of [
    [join(common, 'objects'), borrowed],
    [join(own, BORROWED), objects],
  ] as const) {
    mkdirSync(join(folder, 'info'), { recursive: true });
    writeFileSync(join(folder, 'info/alternates'), `${lender}\n`);
  }

  // A submodule's config names its work tree, by a path that leads elsewhere from here.
  for (const config of [join(common, 'config'), join(own, 'config.worktree')]) {
    const text = textOf(readIfPresent(toByteString(config), { followLink: false }));
    if (!/^\s*worktree\s*=/im.test(text)) continue;
    await runGit(['config', '--file', config, '--unset-all', 'core.worktree'], { signal }).catch(
      () => '',
    );
  }
  return objects;
}

/** Keeps git from taking the tracked files outside `part`, which were not copied, for deleted. */
async function skipAllBut(top: string, part: string, signal: AbortSignal): Promise<void> {
  const folders = gitFoldersAt(top);
  if (!folders) return;
  await withSafeGit(folders, { signal, lenders: 'any' }, async (git) => {
    const names = records(await git.run(['ls-files', '-z']));
    const outside = names.filter((name) => !name.startsWith(`${toByteString(part)}/`));
    const input = outside.map((name) => `${name}\0`).join('');
    const skip = ['update-index', '-z', '--skip-worktree', '--stdin'];
    await git.run(skip, { input, changesRepository: true });
  });
}
