import { Pacer } from '../../files/pacer.js';
import { unlessDamaged } from '../failures.js';
import type { Change } from './changes.js';
import type { Store } from './store.js';

/** A sweep frees more than it must, so that the next change does not need another. */
export const FILL = 0.8;
/** The share of the limit that new changes have, however much may not expire. */
export const RESERVE = 0.1;
/** About what an entry takes in its tree, and its content in the index of the database. */
const ENTRY_BYTES = 400;

/**
 * Removes the changes that have expired or do not fit, then the objects that no change leads to.
 * Gives the bytes that may not expire. The caller must be the only user of the store.
 */
export async function sweep({ objects, changes, settings }: Store): Promise<number> {
  const { maxBytes, retentionMs } = settings;
  const wanted = new Set<string>();
  const pacer = new Pacer();
  let bytes = 0;

  async function mark(tree: string): Promise<void> {
    if (wanted.has(tree)) return;
    wanted.add(tree);
    if (pacer.due) await pacer.rest();
    for (const entry of unlessDamaged(() => objects.getTree(tree))?.values() ?? []) {
      bytes += ENTRY_BYTES;
      if (!entry.hash || wanted.has(entry.hash)) continue;
      if (entry.kind === 'directory') await mark(entry.hash);
      else bytes += objects.roomTakenBy(entry);
      wanted.add(entry.hash);
    }
  }

  async function markChange(change: Change): Promise<void> {
    for (const { before, after } of [change, ...changes.undosOf(change.id)]) {
      for (const snapshot of [before, after]) if (snapshot) await mark(snapshot.tree);
    }
  }

  // A write that still has its scope lost its server, and could not be completed since.
  // A private copy that is still kept must know which of its work was applied.
  const mustStay = ({ isPinned, isFinished, scope, kind, taskId = '' }: Change): boolean =>
    isPinned ||
    (!isFinished && !scope) ||
    (kind === 'apply' &&
      changes.ofTask(taskId).some((each) => each.kind === 'copy' && each.isPinned));
  const all = changes.all().filter(({ parentId }) => parentId === undefined);
  for (const change of all.filter(mustStay)) await markChange(change);
  const lastingBytes = bytes;
  const fillBytes = Math.max(maxBytes * FILL, lastingBytes + maxBytes * RESERVE);

  const others = all.filter((change) => !mustStay(change)).reverse();
  const removed: string[] = [];
  let keptObjects = wanted.size;
  for (const [index, change] of others.sort((a, b) => b.usedAt - a.usedAt).entries()) {
    // A task's changes go when the Bridge removes the task.
    const isExpired = !change.taskId && change.usedAt < Date.now() - retentionMs;
    // The change that was used last stays at any size, since a reply has just promised it.
    const mayStay = (): boolean => !isExpired && (bytes <= fillBytes || index === 0);
    if (mayStay()) await markChange(change);
    if (mayStay()) keptObjects = wanted.size;
    else removed.push(change.id);
  }
  changes.remove(removed);
  objects.removeAllBut(new Set([...wanted].slice(0, keptObjects)));
  return lastingBytes;
}
