// What a copy's repository has gained since it was made, which no snapshot covers.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '../snapshots/objects.js';
import { findGitFolders } from './git-folders.js';
import { runGit } from './run-git.js';

const startFile = (repository: string, fact: 'commits' | 'branch'): string =>
  join(findGitFolders(repository)?.shared ?? join(repository, '.git'), `serverfs-start-${fact}`);

/** Notes the branch that a new copy's repository is on, and the commits that it has. */
export async function noteStart(repository: string, signal: AbortSignal): Promise<void> {
  const [commits, branch] = await Promise.all([
    runGit(['-C', repository, 'for-each-ref', '--format=^%(objectname)'], { signal }),
    branchOf(repository, signal),
  ]);
  writeFileSync(startFile(repository, 'commits'), commits.stdout);
  writeFileSync(startFile(repository, 'branch'), branch);
}

/** Whether a stash or another branch has new commits, whose content its files may lack. */
export async function hasWorkOnlyInGit(repository: string, signal: AbortSignal): Promise<boolean> {
  if (!findGitFolders(repository)) return false;
  const input = readIfPresent(startFile(repository, 'commits')) ?? Buffer.alloc(0);
  const list = [
    'rev-list',
    '-n1',
    '--ignore-missing',
    '--stdin',
    '--all',
    '--not',
    'HEAD',
    '--remotes',
  ];
  const { exitCode, stdout } = await runGit([`--git-dir=${repository}/.git`, ...list], {
    signal,
    input,
  });
  return exitCode !== 0 || stdout.length > 0;
}

/** Whether commits that the copy borrows from the original repository can no longer be read. */
export async function hasLostHistory(repository: string, signal: AbortSignal): Promise<boolean> {
  const input = findGitFolders(repository) && readIfPresent(startFile(repository, 'commits'));
  if (!input) return false;
  const list = [`--git-dir=${repository}/.git`, 'rev-list', '-n1', '--stdin', '--all'];
  return Boolean((await runGit(list, { signal, input })).exitCode);
}

/** A sentence, if the original is no longer on the branch that it was copied from. */
export async function describeBranchSwitch(
  original: string,
  copy: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const then = findGitFolders(copy) && readIfPresent(startFile(copy, 'branch'))?.toString();
  if (!then) return undefined;
  const now = await branchOf(original, signal);
  if (now === then) return undefined;
  const name = now ? `is on ${JSON.stringify(now)}` : 'is on no branch';
  return `The copy was made from the branch ${JSON.stringify(then)}, but the workdir, which gets the work, ${name} now.`;
}

export function isMergeUnderWay(repository: string): boolean {
  const own = findGitFolders(repository)?.own;
  const signs = ['MERGE_HEAD', 'rebase-merge', 'rebase-apply'];
  return own !== undefined && signs.some((name) => existsSync(join(own, name)));
}

async function branchOf(repository: string, signal: AbortSignal): Promise<string> {
  const { stdout } = await runGit(['-C', repository, 'symbolic-ref', '--short', 'HEAD'], {
    signal,
  });
  return Buffer.from(stdout).toString().trim();
}
