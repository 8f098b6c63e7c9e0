import { appearance, roughly, showInvisibles } from '../lookalikes.js';
import { countLineFeeds, type Occurrence } from './occurrences.js';

/** Tells a model where an edit's text really is, or shows the lines that are most like it. */
export function explainConflict(
  text: string,
  wanted: string,
  found: readonly Occurrence[],
): string {
  if (wanted === '') return '. An empty old_text matches only an empty file, once.';
  if (found.length > 0) {
    const numbers = found
      .slice(0, MAX_SHOWN)
      .map(({ start }) => 1 + countLineFeeds(text.slice(0, start)));
    const list = `${numbers.join(', ')}${found.length > MAX_SHOWN ? ' and later' : ''}`;
    return ` at line${found.length > 1 ? 's' : ''} ${list}. Add surrounding lines to old_text, or set expected_count or replace_all.`;
  }
  if (text === '') return '. The file is empty, which only an empty old_text matches.';

  const lines = text.split('\n');
  const wantedLines = wanted.trim().split(/\r?\n/);
  const start = likeliestStart(lines, wantedLines.slice(0, MAX_SHOWN));
  if (start === undefined) return '. No line is like it. Read the file again.';

  const skipped = linesToSkip(lines.slice(start, start + wantedLines.length), wantedLines);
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

/** A long line is taken in pieces, since normalising a long run of accents takes quadratic time. */
const outline = (line: string): string =>
  line.replace(/[^]{1,2048}/g, (piece) => roughly(appearance(piece)).replace(/\s+/g, ''));

/** The start at which most wanted lines match, or else the line most like the first wanted one. */
function likeliestStart(
  realLines: readonly string[],
  wantedLines: readonly string[],
): number | undefined {
  const lines = realLines.map(outline);
  // Only the beginning of a wanted line is looked for, which keeps each search linear.
  const wanted = wantedLines.map((line) => outline(line).slice(0, MAX_LINE_LENGTH));
  const agreement = (_: string, start: number): number =>
    wanted.reduce((sum, line, n) => sum + (lines[start + n]?.includes(line) ? line.length : 0), 0);
  const grams = new Set(gramsOf(wanted[0] ?? ''));
  const likeness = (line: string): number =>
    new Set(gramsOf(line).filter((gram) => grams.has(gram))).size;
  return indexOfHighest(lines.map(agreement)) ?? indexOfHighest(lines.map(likeness));
}

const gramsOf = (text: string): string[] =>
  Array.from({ length: text.length - GRAM_LENGTH + 1 }, (_, at) =>
    text.slice(at, at + GRAM_LENGTH),
  );

/** `undefined` if no score is above zero. */
function indexOfHighest(scores: readonly number[]): number | undefined {
  const highest = scores.reduce((a, b) => Math.max(a, b), 0);
  return highest > 0 ? scores.indexOf(highest) : undefined;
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
