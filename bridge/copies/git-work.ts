// What a copy's repository has gained since it was made, which no snapshot covers.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gitFoldersAt } from '../../files/ignore/git-folders.js';
import { toText } from '../../git/process.js';
import { type SafeGit, withSafeGit } from '../../git/safe-git.js';
import { readIfPresent } from '../snapshots/objects.js';

/** Git's output, or `undefined` if git fails or is not installed. */
export async function tryGit(
  repository: string,
  args: readonly string[],
  signal: AbortSignal,
  options?: Parameters<SafeGit['run']>[1],
): Promise<string | undefined> {
  const folders = gitFoldersAt(repository);
  if (!folders) return undefined;
  const run = (git: SafeGit): Promise<string> => git.run(args, options);
  return withSafeGit(folders, { signal, lenders: 'any' }, run).catch(() => undefined);
}

const startFile = (repository: string, fact: 'commits' | 'branch'): string =>
  join(gitFoldersAt(repository)?.commonDir ?? join(repository, '.git'), `serverfs-start-${fact}`);

/** Notes the branch that a new copy's repository is on, and the commits that it has. */
export async function noteStart(repository: string, signal: AbortSignal): Promise<void> {
  const [commits, branch] = await Promise.all([
    tryGit(repository, ['for-each-ref', '--format=^%(objectname)'], signal),
    branchOf(repository, signal),
  ]);
  writeFileSync(startFile(repository, 'commits'), commits ?? '');
  writeFileSync(startFile(repository, 'branch'), branch);
}

/** Whether a stash or another branch has new commits, whose content its files may lack. */
export async function hasWorkOnlyInGit(repository: string, signal: AbortSignal): Promise<boolean> {
  if (!gitFoldersAt(repository)) return false;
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
  return (await tryGit(repository, list, signal, { input })) !== '';
}

/** Whether commits that the copy borrows from the original repository can no longer be read. */
export async function hasLostHistory(repository: string, signal: AbortSignal): Promise<boolean> {
  const input = gitFoldersAt(repository) && readIfPresent(startFile(repository, 'commits'));
  if (!input) return false;
  const list = ['rev-list', '-n1', '--stdin', '--all'];
  return input.length > 0 && (await tryGit(repository, list, signal, { input })) === undefined;
}

/** A sentence, if the original is no longer on the branch that it was copied from. */
export async function describeBranchSwitch(
  original: string,
  copy: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const then = gitFoldersAt(copy) && readIfPresent(startFile(copy, 'branch'))?.toString();
  if (!then) return undefined;
  const now = await branchOf(original, signal);
  if (now === then) return undefined;
  const name = now ? `is on ${JSON.stringify(now)}` : 'is on no branch';
  return `The copy was made from the branch ${JSON.stringify(then)}, but the workdir, which gets the work, ${name} now.`;
}

export function isMergeUnderWay(repository: string): boolean {
  const own = gitFoldersAt(repository)?.gitDir;
  const signs = ['MERGE_HEAD', 'rebase-merge', 'rebase-apply'];
  return own !== undefined && signs.some((name) => existsSync(join(own, name)));
}

async function branchOf(repository: string, signal: AbortSignal): Promise<string> {
  return toText(
    (await tryGit(repository, ['symbolic-ref', '--short', 'HEAD'], signal)) ?? '',
  ).trim();
}
