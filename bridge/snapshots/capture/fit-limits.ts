import { isOmittedDirectory, type Omitted } from '../tree.js';
import { type Draft, forEachLeaf, isUnsaved, omit } from './draft.js';

/**
 * Leaves out the largest folders, or the largest parts of them, until `excess` entries are gone.
 * With `sparesKnown`, a folder that the baseline covers stays.
 */
export function dropFolders(draft: Draft, excess: number, sparesKnown: boolean): void {
  const goal = draft.count - excess;
  const folders = draft.entries
    .flatMap((entry, index) => (entry.kind === 'draft' ? [{ entry, index }] : []))
    .sort((a, b) => b.entry.draft.count - a.entry.draft.count);
  for (const { entry, index } of folders) {
    const left = draft.count - goal;
    if (left <= 0) return;
    const inner = entry.draft;
    draft.count -= inner.count;
    if ((sparesKnown && inner.known) || inner.count - inner.entries.length >= left) {
      dropFolders(inner, left, sparesKnown);
      draft.count += inner.count;
    } else {
      draft.entries[index] = omit(entry, 'limit');
    }
  }
}

export interface ByteBudget {
  /** For all covered files, whether or not the store has them already. */
  readonly total: number;
  /** For those that must be copied. */
  readonly unsaved: number;
}

/** Leaves out the largest files, until the rest fits. */
export function dropFiles(root: Draft, budget: ByteBudget): void {
  let { total, unsaved } = budget;
  forEachLeaf(root, (entry) => {
    if (entry.kind !== 'omitted') total -= entry.status.size;
    if (isUnsaved(entry)) unsaved -= entry.status.size;
  });
  if (total >= 0 && unsaved >= 0) return;

  const files: { size: number; needsCopy: boolean; drop: () => void }[] = [];
  forEachLeaf(root, (entry, { entries }, index) => {
    if (entry.kind === 'omitted' || entry.status.size === 0) return;
    const drop = (): void => void (entries[index] = omit(entry, 'limit'));
    files.push({ size: entry.status.size, needsCopy: isUnsaved(entry), drop });
  });
  for (const { size, needsCopy, drop } of files.sort((a, b) => b.size - a.size)) {
    if (total >= 0 && !(needsCopy && unsaved < 0)) continue;
    drop();
    total += size;
    if (needsCopy) unsaved += size;
  }
}

const UNWANTED_GAPS: readonly Omitted['reason'][] = ['oversize', 'limit', 'deep', 'unreadable'];
const MUST_BE_WATCHED: readonly Omitted['reason'][] = ['filtered', 'limit', 'deep'];

/** The counts that a snapshot carries, of what it lacks. */
export function countGaps(root: Draft): { leftOut: number; unseen: number } {
  const gaps = { leftOut: 0, unseen: 0 };
  forEachLeaf(root, (entry) => {
    if (entry.kind !== 'omitted') return;
    if (UNWANTED_GAPS.includes(entry.reason)) gaps.leftOut += 1;
    const mustBeWatched = MUST_BE_WATCHED.includes(entry.reason) && !entry.inside;
    if (mustBeWatched && isOmittedDirectory(entry)) gaps.unseen += 1;
  });
  return gaps;
}
