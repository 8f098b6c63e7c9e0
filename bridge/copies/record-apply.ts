import { nameOf, parentOf } from '../../files/path.js';
import type { Journal } from '../snapshots/journal.js';
import type { Site, Step } from '../snapshots/move/site.js';
import { reversed } from '../snapshots/move/steps.js';
import type { Objects } from '../snapshots/objects.js';
import type { Snapshot } from '../snapshots/records.js';
import type { Store } from '../snapshots/store.js';
import type { Covered } from '../snapshots/tree.js';

/**
 * Stores a merge as if a task had made these changes in the workdir, and had then been undone.
 * Applying is then the redo of that record. So it keeps what it overwrites, can be finished after a
 * crash, and is taken back by the ordinary undo.
 */
export async function recordApply(
  store: Store,
  key: string,
  { folder, objects }: Site,
  { steps, leftSomeOut }: { readonly steps: readonly Step[]; readonly leftSomeOut: boolean },
): Promise<void> {
  const written: string[] = [];
  const before = snapshotOf(objects, steps, 'from', written);
  const after = snapshotOf(objects, steps, 'to', written);
  const plan: Journal = { steps: steps.map(reversed), done: [], doing: [], left: [] };
  const journal = objects.putJson(plan);
  await objects.flush([...written, journal]);
  await store.records.setOnDisk(key, {
    root: folder.root,
    before,
    after,
    coverage: { coverage: 'whole' },
    leftSomeOut,
    lastMove: { direction: 'undo', journal, isFinished: true },
  });
}

/** A snapshot of only the paths of these steps. It adds each object that it needs to `hashes`. */
function snapshotOf(
  objects: Objects,
  steps: readonly Step[],
  end: 'from' | 'to',
  hashes: string[],
): Snapshot {
  const entriesIn = new Map<string, Covered[]>();
  const treeAt = (path: string): string =>
    objects.putJson({ entries: entriesIn.get(path)?.reverse() ?? [] });
  for (const { path, [end]: side } of steps.toReversed()) {
    const hash = side?.kind === 'directory' ? treeAt(path) : side?.hash;
    if (!side || !hash) continue;
    hashes.push(hash);
    const siblings = entriesIn.get(parentOf(path)) ?? [];
    siblings.push({ ...side, name: nameOf(path), settled: false, hash });
    entriesIn.set(parentOf(path), siblings);
  }
  const tree = treeAt('');
  hashes.push(tree);
  // No file is older than this time, so none is taken for one that was moved in.
  return { tree, startedAt: 0 };
}
