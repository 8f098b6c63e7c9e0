import { isWithin } from '../../files/path.js';
import type { Change } from './compare.js';
import { DiffPages } from './diff-page.js';
import type { ShownChange } from './patch.js';
import { describeChanges, type Summary, sparedIn } from './reply.js';
import type { Store } from './store.js';
import type { TaskChanges } from './task-changes.js';
import type { Side } from './tree.js';
import type { PathTest } from './visibility.js';

/** One caller's diff of one part of a folder. Every page has the same summary. */
export interface PreparedDiff {
  readonly summary: Summary;
  readonly pages: DiffPages;
}

export function prepareDiff(
  { objects, limits }: Store,
  task: TaskChanges,
  scope: string,
  isShown: PathTest,
): PreparedDiff {
  const touchesScope = ({ path }: { path: string }): boolean =>
    isWithin(path, scope) || isWithin(scope, path);
  const changes = task.changes.filter(
    ({ path }) => isWithin(path, scope) && !task.movedIn.has(path),
  );
  const gaps = [...task.uncovered, ...sparedIn(task)].filter(touchesScope);
  const shown = changes.filter(({ path }) => isShown(path));
  return {
    summary: describeChanges({ changes, gaps, task, isShown, limits }),
    pages: new DiffPages(objects, withholdHidden(shown, task.changes, isShown)),
  };
}

/** A hidden file that the task gave a visible name is hidden again after undo. */
function withholdHidden(
  shown: readonly Change[],
  all: readonly Change[],
  isShown: PathTest,
): ShownChange[] {
  const hidden = new Set(all.flatMap(({ path, before }) => (isShown(path) ? [] : marksOf(before))));
  return shown.map((change) => ({
    ...change,
    isWithheld: marksOf(change.after).some((mark) => hidden.has(mark)),
  }));
}

/** What a file is known by after a move or a copy. */
function marksOf(side: Side | undefined): string[] {
  if (side?.kind !== 'file' || side.status.size === 0) return [];
  const { inode, bornAt } = side.status;
  return [...(bornAt === null ? [] : [`${inode} ${bornAt}`]), ...(side.hash ? [side.hash] : [])];
}
