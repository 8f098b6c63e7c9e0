import { type Comparison, compare, type SnapshotPair, type TreeReader } from './compare.js';
import type { Objects } from './objects.js';
import { findOnlyCopies, type OnlyCopies } from './only-copies.js';

/** All that follows from a task's two snapshots. It is the same for every caller, and for ever. */
export interface TaskChanges extends Comparison, OnlyCopies {
  readonly pair: SnapshotPair;
  /** How many folders may have changed inside unnoticed. */
  readonly unseen: number;
}

/** An earlier release dated a snapshot by the server's clock, which file times lag by a tick. */
const OLD_MARGIN_MS = 20;

export async function findTaskChanges(
  objects: Objects,
  getTree: TreeReader,
  pair: SnapshotPair,
): Promise<TaskChanges> {
  const { before, after } = pair;
  const comparison = await compare(getTree, pair);
  const startedAt = before.startedAt - (before.epoch ? 0 : OLD_MARGIN_MS);
  return {
    ...comparison,
    ...(await findOnlyCopies(objects, getTree, comparison, startedAt)),
    pair,
    unseen: Math.max(before.unseen ?? 0, after.unseen ?? 0),
  };
}
