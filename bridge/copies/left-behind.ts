// Finds the work in a copy that lies where its snapshots do not look.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Workspace } from '../../leases/workspace.js';
import type { NewCopy } from '../../persistence/copies.js';
import type { Uncovered } from '../snapshots/compare.js';
import { nameSome } from '../snapshots/reply.js';
import type { PathTest } from '../snapshots/visibility.js';
import { hasWorkOnlyInGit } from './git-work.js';
import { topsOf } from './plan-copy.js';

/** What a copy has above the workdir from its start. */
const OURS = /^(?:\.git|\.gitignore|.*\.trust\.json)$/;

/** Names what was written in the copy above the folder that stands for the workdir, if anything was. */
export function nameStrays(
  { root }: Workspace,
  { root_path }: NewCopy,
  isShown: PathTest,
): string | undefined {
  const strays = root_path
    .split('/')
    .toReversed()
    .flatMap((own, depth) => {
      const up = '../'.repeat(depth + 1);
      const names = existsSync(root) ? readdirSync(join(root, up)) : [];
      return names.filter((name) => name !== own && !OURS.test(name)).map((name) => up + name);
    });
  return strays.length > 0
    ? nameSome(strays, (path) => isShown(path.replaceAll('../', '')))
    : undefined;
}

export const describeStrays = (names: string): string =>
  `Written in the private copy but outside the workdir, so neither shown nor applied: ${names}.`;

/** Whether any repository of the copy has a stash or a branch with work that its files may lack. */
export async function hasWorkInBranches(
  workspace: Workspace,
  copy: NewCopy,
  uncovered: readonly Uncovered[],
  signal: AbortSignal,
): Promise<boolean> {
  const changed = uncovered
    .filter(({ reason }) => reason === 'repository')
    .map(({ path }) => join(workspace.root, path.replace(/(?:^|\/)\.git(?:\/.*)?$/s, '')));
  const top = topsOf(workspace, copy).folder;
  for (const repository of new Set([top, ...changed])) {
    if (await hasWorkOnlyInGit(repository, signal)) return true;
  }
  return false;
}
