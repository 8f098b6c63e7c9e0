import { joinPath, parentOf } from '../../files/path.js';
import { entriesOf } from '../snapshots/compare.js';
import type { Objects } from '../snapshots/objects.js';
import type { Snapshot } from '../snapshots/records.js';
import type { TreeEntry } from '../snapshots/tree.js';

/**
 * The copy as far as an apply brings it: as it is `now`, but with the paths that are left out as
 * they were in `base`. The next apply starts from this, so it brings them if by then it can.
 */
export async function asApplied(
  objects: Objects,
  { base, now }: { readonly base: Snapshot; readonly now: Snapshot },
  leftOut: readonly string[],
): Promise<Snapshot> {
  const left = new Set(leftOut);
  const above = new Set<string>();
  for (const path of left) for (let at = parentOf(path); at; at = parentOf(at)) above.add(at);
  const read = (hash?: string): Map<string, TreeEntry> =>
    entriesOf((each) => objects.getTree(each), hash);
  const written: string[] = [];

  function rewrite(folder: string, from: string | undefined, to: string): string {
    const [olds, news] = [read(from), read(to)];
    const entries = [...new Set([...news.keys(), ...olds.keys()])].flatMap((name): TreeEntry[] => {
      const [path, old, entry] = [joinPath(folder, name), olds.get(name), news.get(name)];
      if (left.has(path)) return old ? [old] : [];
      if (entry?.kind !== 'directory' || !above.has(path)) return entry ? [entry] : [];
      const oldTree = old?.kind === 'directory' ? old.hash : undefined;
      return [{ ...entry, hash: rewrite(path, oldTree, entry.hash) }];
    });
    const hash = objects.putJson({ entries });
    written.push(hash);
    return hash;
  }

  if (left.size === 0) return now;
  const tree = rewrite('', base.tree, now.tree);
  await objects.flush(written);
  // With no epoch, no later snapshot takes this for a description of the folder.
  return { tree, startedAt: 0 };
}
