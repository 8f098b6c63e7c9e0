import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { Pacer } from '../../files/pacer.js';
import { DamagedStore } from './failures.js';
import { readJournal } from './journal.js';
import type { Objects } from './objects.js';
import type { Records } from './records.js';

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
  for (const { lastMove } of records.all()) {
    if (!lastMove) continue;
    contents.add(lastMove.journal);
    const steps = unlessDamaged(() => readJournal(objects, lastMove.journal).steps);
    for (const { from } of steps) if (from?.hash) contents.add(from.hash);
  }
  for (const hash of trees) {
    if (pacer.due) await pacer.rest();
    if (isDisturbed()) return false;
    for (const entry of unlessDamaged(() => objects.getTree(hash).entries)) {
      if (entry.kind !== 'omitted') (entry.kind === 'directory' ? trees : contents).add(entry.hash);
      else if (entry.inside) contents.add(entry.inside);
    }
  }
  for (const name of await readdir(objects.dir)) {
    if (pacer.due) await pacer.rest();
    if (isDisturbed()) return false;
    if (!trees.has(name) && !contents.has(name)) objects.remove(name);
  }
  for (const pack of objects.packs.list()) {
    if (pacer.due) await pacer.rest();
    if (isDisturbed()) return false;
    await objects.packs.shrink(pack, (hash) => trees.has(hash) || contents.has(hash));
  }
  return true;
}

function unlessDamaged<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (error instanceof DamagedStore) return [];
    throw error;
  }
}
