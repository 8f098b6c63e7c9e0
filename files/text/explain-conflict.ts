import { appearance, roughly, showInvisibles } from '../lookalikes.js';
import { findExact, type Occurrence } from './occurrences.js';

/** Tells a model where an edit's text really is, or shows the lines that are most like it. */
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
  const wantedLines = wanted.trim().split(/\r?\n/);
  const start = likeliestStart(lines.map(outline), wantedLines.slice(0, MAX_SHOWN).map(outline));
  if (start === undefined) return '. No line is like it. Read the file again.';

  const skipped = linesToSkip(lines.slice(start), wantedLines);
  const shown = wantedLines.slice(skipped, skipped + MAX_SHOWN).flatMap((wantedLine, n) => {
    const index = start + skipped + n;
    const line = lines[index];
    return line === undefined ? [] : `${index + 1}: ${showInvisibles(excerpt(line, wantedLine))}`;
  });
  const which = wantedLines.length > MAX_SHOWN ? 'lines around the first difference' : 'lines';
  return `. Whitespace counts. The nearest ${which} are:\n${shown.join('\n')}`;
}

const MAX_SHOWN = 10;
const MAX_LINE_LENGTH = 200;
const GRAM_LENGTH = 3;

const outline = (line: string): string => roughly(appearance(line)).replace(/\s+/g, '');

/** The start at which most wanted lines match, or else the line most like the first wanted one. */
function likeliestStart(lines: readonly string[], wanted: readonly string[]): number | undefined {
  const agreement = (start: number): number =>
    wanted.reduce((sum, line, n) => sum + (lines[start + n]?.includes(line) ? line.length : 0), 0);
  const grams = new Set(gramsOf(wanted[0]?.slice(0, MAX_LINE_LENGTH) ?? ''));
  const likeness = (index: number): number =>
    new Set(gramsOf(lines[index] ?? '').filter((gram) => grams.has(gram))).size;
  return indexOfHighest(lines, agreement) ?? indexOfHighest(lines, likeness);
}

const gramsOf = (text: string): string[] =>
  Array.from({ length: text.length - GRAM_LENGTH + 1 }, (_, at) =>
    text.slice(at, at + GRAM_LENGTH),
  );

/** `undefined` if nothing scores above zero. */
function indexOfHighest(
  items: readonly unknown[],
  score: (index: number) => number,
): number | undefined {
  let best: { index?: number; score: number } = { score: 0 };
  for (const index of items.keys()) {
    const value = score(index);
    if (value > best.score) best = { index, score: value };
  }
  return best.index;
}

/** If the text is too long to show, skips its matching first lines so that the difference shows. */
function linesToSkip(lines: readonly string[], wanted: readonly string[]): number {
  const differing = wanted.findIndex((line, n) => n > 0 && lines[n]?.replace(/\r$/, '') !== line);
  const isFirstWrong = !lines[0]?.replace(/\r$/, '').endsWith(wanted[0] ?? '');
  if (isFirstWrong) return 0;
  return Math.max(Math.min(differing - 1, wanted.length - MAX_SHOWN), 0);
}

/** Shortens a long line to the part around the longest wanted word in it. */
function excerpt(line: string, wanted: string): string {
  if (line.length <= MAX_LINE_LENGTH) return line;
  const words = wanted
    .slice(0, MAX_LINE_LENGTH)
    .split(/\s+/)
    .sort((a, b) => b.length - a.length);
  const at = line.indexOf(words.find((word) => line.includes(word)) ?? '');
  const from = Math.max(at - MAX_LINE_LENGTH / 2, 0);
  const to = from + MAX_LINE_LENGTH;
  return `${from > 0 ? '…' : ''}${line.slice(from, to)}${to < line.length ? '…' : ''}`;
}
