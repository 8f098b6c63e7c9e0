import { records } from '../../git/process.js';
import { fromGitPath, type MergeSite, withScratch } from './scratch-repository.js';
import type { Side } from './version.js';

/** The new path of a file, by its old one. */
export type Moves = ReadonlyMap<string, string>;

/** The files of `before` that git finds again in `after`. */
export async function findMoves(site: MergeSite, before: Side, after: Side): Promise<Moves> {
  const moves = new Map<string, string>();
  if (before.size === 0 || after.size === 0) return moves;
  const args = ['diff-tree', '-r', '-z', '-M', '--diff-filter=R', '--name-status'];
  const names = await withScratch(site, { before, after }, async ({ git }) =>
    records(await git.run([...args, 'before', 'after'])),
  );
  for (let at = 0; at < names.length; at += 3) {
    const [from = '', to = ''] = names.slice(at + 1, at + 3).map(fromGitPath);
    moves.set(from, to);
  }
  return moves;
}
