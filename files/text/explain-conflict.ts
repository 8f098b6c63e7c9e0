import { distance } from 'fastest-levenshtein';
import { findExact, type Occurrence } from './occurrences.js';

/** Tells a model where an edit's text really is, or what stands in the likeliest place instead. */
export function explainConflict(
  text: string,
  wanted: string,
  found: readonly Occurrence[],
): string {
  if (found.length > 0) {
    const lines = found
      .slice(0, MAX_SHOWN)
      .map(({ start }) => findExact(text.slice(0, start), '\n').length + 1);
    const list = `${lines.join(', ')}${found.length > MAX_SHOWN ? ' and later' : ''}`;
    return ` at line${found.length > 1 ? 's' : ''} ${list}. Add surrounding lines to old_text, or set expected_count.`;
  }
  if (text === '') return '. The file is empty, which only an empty old_text matches.';

  const lines = text.split('\n');
  const wantedLines = wanted.trim().split('\n', MAX_SHOWN);
  const first = likeliestStart(lines.map(outline), wantedLines.map(outline));
  const shown = lines
    .slice(first, first + wantedLines.length)
    .map((line, n) => `${first + n + 1}: ${JSON.stringify(line.slice(0, MAX_LINE_LENGTH))}`);
  return `. Whitespace counts. The nearest lines are:\n${shown.join('\n')}`;
}

const MAX_SHOWN = 10;
const MAX_LINE_LENGTH = 200;

const outline = (line: string): string => line.slice(0, MAX_LINE_LENGTH).replace(/\s+/g, '');

/** Where most lines agree but for whitespace, or else the line most like the first one wanted. */
function likeliestStart(lines: readonly string[], wanted: readonly string[]): number {
  const agreement = (start: number): number =>
    wanted.reduce((sum, line, n) => sum + (lines[start + n]?.includes(line) ? line.length : 0), 0);
  const best = indexOfHighest(lines, agreement);
  if (agreement(best) > 0) return best;
  return indexOfHighest(lines, (n) => -distance(lines[n] ?? '', wanted[0] ?? ''));
}

function indexOfHighest(items: readonly unknown[], score: (index: number) => number): number {
  let best = { index: 0, score: Number.NEGATIVE_INFINITY };
  for (const index of items.keys()) {
    const value = score(index);
    if (value > best.score) best = { index, score: value };
  }
  return best.index;
}
