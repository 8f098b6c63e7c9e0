import { Pacer } from '../../files/pacer.js';
import { HistoryFailure } from '../failures.js';
import type { Change, Changes } from './changes.js';
import type { Objects } from './objects.js';

/** A sweep frees more than it must, so that the next change does not need another. */
const FILL = 0.8;
/** The share of the limit that new changes have, however much may not expire. */
export const RESERVE = 0.1;
/** About what an entry takes in its tree, and its content in the index of the database. */
const ENTRY_BYTES = 400;

/**
 * Removes the changes that have expired or do not fit, then the objects that no change leads to.
 * Gives the bytes that may not expire. The caller must be the only user of the store.
 */
export async function sweep(
  { objects, changes }: { readonly objects: Objects; readonly changes: Changes },
  { maxBytes, retentionMs }: { readonly maxBytes: number; readonly retentionMs: number },
): Promise<number> {
  const wanted = new Set<string>();
  const pacer = new Pacer();
  let bytes = 0;

  /** Adds to `found` what a tree leads to and is not yet wanted. */
  async function mark(tree: string, found: Set<string>): Promise<void> {
    if (wanted.has(tree) || found.has(tree)) return;
    found.add(tree);
    if (pacer.due) await pacer.rest();
    for (const entry of entriesUnlessDamaged(objects, tree)) {
      bytes += ENTRY_BYTES;
      if (!entry.hash || wanted.has(entry.hash) || found.has(entry.hash)) continue;
      if (entry.kind === 'directory') {
        await mark(entry.hash, found);
      } else {
        found.add(entry.hash);
        bytes += objects.roomTakenBy(entry);
      }
    }
  }

  async function keepIfWithin(limit: number, change: Change): Promise<boolean> {
    if (bytes > limit) return false;
    const found = new Set<string>();
    for (const { before, after } of [change, ...changes.undosOf(change.id)]) {
      for (const snapshot of [before, after]) if (snapshot) await mark(snapshot.tree, found);
    }
    if (bytes <= limit) for (const hash of found) wanted.add(hash);
    return bytes <= limit;
  }

  const all = changes.all().filter(({ parentId }) => parentId === undefined);
  for (const change of all.filter(mustStay)) await keepIfWithin(Infinity, change);
  const lastingBytes = bytes;
  const fillBytes = Math.max(maxBytes * FILL, lastingBytes + maxBytes * RESERVE);

  const others = all.filter((change) => !mustStay(change)).reverse();
  const removed: string[] = [];
  for (const [index, change] of others.sort((a, b) => b.usedAt - a.usedAt).entries()) {
    // A task's changes go when the Bridge removes the task.
    const isExpired = !change.taskId && change.usedAt < Date.now() - retentionMs;
    // The change that was used last stays at any size, since a reply has just promised it.
    const limit = index === 0 ? Infinity : fillBytes;
    if (isExpired || !(await keepIfWithin(limit, change))) removed.push(change.id);
  }
  changes.remove(removed);
  objects.removeAllBut(wanted);
  return lastingBytes;
}

/** A write that still has its scope lost its server, and could not be completed since. */
const mustStay = ({ isPinned, isFinished, scope }: Change): boolean =>
  isPinned || (!isFinished && !scope);

function entriesUnlessDamaged(objects: Objects, tree: string) {
  try {
    return objects.getTree(tree).values();
  } catch (error) {
    if (error instanceof HistoryFailure) return [];
    throw error;
  }
}
