import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { Pacer } from '../../files/pacer.js';
import { DamagedStore } from './failures.js';
import type { Objects } from './objects.js';
import type { Records } from './records.js';
import type { TreeEntry } from './tree.js';

/**
 * Removes the objects that no task's snapshot leads to. A capture under way holds objects that no
 * record names yet, so `isDisturbed` is asked before each removal; false means it gave way.
 */
export async function sweep(
  objects: Objects,
  records: Records,
  isDisturbed: () => boolean,
): Promise<boolean> {
  if (!existsSync(objects.dir)) return true;
  const pacer = new Pacer();
  // A set's iterator also visits what is added on the way.
  const trees = new Set(records.snapshots().map(({ tree }) => tree));
  const contents = new Set<string>();
  for (const hash of trees) {
    if (pacer.due) await pacer.rest();
    if (isDisturbed()) return false;
    for (const entry of entriesOf(objects, hash)) {
      if (entry.kind !== 'omitted') (entry.kind === 'directory' ? trees : contents).add(entry.hash);
    }
  }
  for (const name of await readdir(objects.dir)) {
    if (pacer.due) await pacer.rest();
    if (isDisturbed()) return false;
    if (!trees.has(name) && !contents.has(name)) objects.remove(name);
  }
  return true;
}

function entriesOf(objects: Objects, hash: string): readonly TreeEntry[] {
  try {
    return objects.getTree(hash).entries;
  } catch (error) {
    if (error instanceof DamagedStore) return [];
    throw error;
  }
}
