// Compares the user's text of a file with the committed one, and with what an apply makes of it.
import { type StructuredPatchHunk as Hunk, structuredPatch } from 'diff';

export interface Texts {
  readonly committed: string;
  readonly users: string;
  readonly merged: string;
}

/** Files that differ in more lines than this are compared only as a whole. */
const MAX_EDITS = 2000;

const hunksBetween = (from: string, to: string): Hunk[] | undefined =>
  structuredPatch('', '', from, to, '', '', { context: 0, maxEditLength: MAX_EDITS })?.hunks;

/** Whether some place that the user changed is again as it was committed. */
export function takesBack({ committed, users, merged }: Texts): boolean {
  if (merged === committed) return true;
  const edits = hunksBetween(users, merged) ?? [];
  const backs = hunksBetween(users, committed) ?? [];
  return backs.some((back) => edits.some((edit) => includes(edit, back)));
}

/** Whether some place that the user changed may no longer be as the user left it. */
export function writesOver({ committed, users, merged }: Texts): boolean {
  const [edits, backs] = [hunksBetween(users, merged), hunksBetween(users, committed)];
  if (!edits || !backs) return !merged.includes(users);
  return backs.some((back) => edits.some((edit) => overlaps(edit, back)));
}

/** Whether less than half of the user's lines are left, which to git is another file. */
export function replacesMost({ users, merged }: Texts): boolean {
  const left = new Set(merged.split('\n'));
  const lines = users.split('\n').filter((line) => /\w/.test(line));
  return lines.filter((line) => left.has(line)).length < lines.length / 2;
}

const endOf = ({ oldStart, oldLines }: Hunk): number => oldStart + oldLines;

/** Whether `edit` does all that `back` does. It may change the lines next to those too. */
function includes(edit: Hunk, back: Hunk): boolean {
  if (edit.oldStart > back.oldStart || endOf(edit) < endOf(back)) return false;
  // Where no words come back, a wider edit may as well be a rewrite of the user's lines.
  const hasWords = back.lines.some((line) => /^\+.*\w/.test(line));
  if (!hasWords && edit.lines.length > back.lines.length) return false;
  return back.lines.every((line) => edit.lines.includes(line));
}

/** Whether `edit` removes a line that the user wrote, or adds lines where the user removed some. */
function overlaps(edit: Hunk, back: Hunk): boolean {
  const shared = Math.min(endOf(edit), endOf(back)) - Math.max(edit.oldStart, back.oldStart);
  return shared > 0 || (shared === 0 && back.oldLines === 0 && edit.newLines > edit.oldLines);
}
