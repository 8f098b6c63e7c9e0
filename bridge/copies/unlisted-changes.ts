import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { Pacer } from '../../files/pacer.js';
import { joinPath } from '../../files/path.js';
import { isBuildOutput } from '../snapshots/build-output.js';
import type { SnapshotPair, Uncovered } from '../snapshots/compare.js';
import type { Objects } from '../snapshots/objects.js';

/**
 * Adds to `known` the folders that are too large for a snapshot to list, and in which something was
 * written since the first one. Undo may miss that, but a copy goes with all that it holds.
 */
export async function withUnlistedChanges(
  objects: Objects,
  root: string,
  { before, after }: SnapshotPair,
  known: readonly Uncovered[],
  signal: AbortSignal,
): Promise<Uncovered[]> {
  // A later write may have the very time of the snapshot, so this is two microseconds before.
  const since = `@${((before.startedAt - 0.002) / 1000).toFixed(6)}`;
  const found = [...known];
  const pacer = new Pacer(signal);

  async function hasNewer(path: string): Promise<boolean> {
    const args = [join(root, path), '!', '-type', 'd', '-newerct', since, '-print0'];
    const { stdout, failed } = await execa('find', args, { reject: false, cancelSignal: signal });
    // What could not be searched may hold work.
    if (failed) return existsSync(join(root, path));
    return stdout.split('\0').some((file) => {
      const inside = file.slice(root.length);
      return inside !== '' && !isBuildOutput({ path: inside, reason: 'ignored' });
    });
  }

  async function search(folder: string, hash: string): Promise<void> {
    if (pacer.due) await pacer.rest();
    for (const entry of objects.getTree(hash).entries) {
      const path = joinPath(folder, entry.name);
      if (entry.kind === 'directory') await search(path, entry.hash);
      if (entry.kind !== 'omitted' || entry.inside !== null) continue;
      if (known.some((gap) => gap.path === path)) continue;
      const item = { path, reason: entry.reason, after: entry };
      if (entry.reason !== 'repository' && !isBuildOutput(item) && (await hasNewer(path)))
        found.push(item);
    }
  }

  await search('', after.tree);
  return found;
}
