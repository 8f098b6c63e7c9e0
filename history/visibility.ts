import type { FilterRules } from '../contract/filters.js';
import { checkPath } from '../files/check-path.js';
import { assertVisible, isVisible } from '../files/filters.js';
import type { Folder } from '../settings/settings.js';
import { isInRepository } from './repository.js';
import { type Entry, identityOf, type Step } from './tree.js';

export type PathTest = (path: string) => boolean;

/** What a reply may name: that which both the folder's filters and the caller's let through. */
export function mayShow(folder: Folder, filters?: FilterRules): PathTest {
  const views = filters ? [folder, { ...folder, filters }] : [folder];
  return (path) => views.every((view) => isVisible(view, path));
}

/** A path that a caller has typed, which must pass both filters too. */
export function checkShown(folder: Folder, typed: string, filters?: FilterRules): string {
  const path = checkPath(folder, typed);
  if (filters) assertVisible({ ...folder, filters }, path);
  return path;
}

/**
 * The files that are older than the change, but that no path of the change had before. They were
 * moved in from outside the folder, or out of a skipped directory.
 */
export function findMovedIn(steps: readonly Step[], takenAt: number): Step[] {
  const known = new Set(steps.flatMap(({ before }) => (before ? identityOf(before) : [])));
  return steps.filter(({ path, after }) => {
    if (after?.kind !== 'file' || after.bornAt === null || isInRepository(path)) return false;
    return after.bornAt < takenAt && !known.has(identityOf(after));
  });
}

/** The paths whose new content came from a place that the caller may not see. */
export function findWithheld(
  steps: readonly Step[],
  isShown: PathTest,
  takenAt: number,
): Set<string> {
  const hidden = new Set(
    steps.flatMap(({ path, before }) => (isShown(path) ? [] : marksOf(before))),
  );
  const renamed = steps.filter(({ after }) => marksOf(after).some((mark) => hidden.has(mark)));
  return new Set([...renamed, ...findMovedIn(steps, takenAt)].map(({ path }) => path));
}

/** What a file is known by after a move or a copy. */
function marksOf(entry: Entry | undefined): string[] {
  if (entry?.kind !== 'file' || entry.size === 0) return [];
  return [identityOf(entry), ...(entry.hash ? [entry.hash] : [])];
}
