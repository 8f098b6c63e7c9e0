import { appearance, roughly, showInvisibles } from '../lookalikes.js';
import type { Pacer } from '../pacer.js';
import type { Places } from './apply-edit.js';
import { countLineFeeds } from './occurrences.js';

/** Tells a model where an edit's text really is, or shows the lines that are most like it. */
export async function explainConflict(
  text: string,
  wanted: string,
  found: Places,
  pacer: Pacer,
): Promise<string> {
  if (wanted === '') return '. An empty old_text matches only an empty file, once.';
  if (found.count > 0) {
    const list = `${firstLineNumbers(text, found).join(', ')}${found.count > MAX_SHOWN ? ' and later' : ''}`;
    return ` at line${found.count > 1 ? 's' : ''} ${list}. Add surrounding lines to old_text, or set expected_count or replace_all.`;
  }
  if (text === '') return '. The file is empty, which only an empty old_text matches.';

  const lines = text.split('\n');
  const wantedLines = wanted.trim().split(/\r?\n/);
  const start = await likeliestStart(lines, wantedLines.slice(0, MAX_SHOWN), pacer);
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
const MAX_GRAMS = 65_536;
/** A long line is taken in pieces, since normalising a long run of accents takes quadratic time. */
const PIECE_LENGTH = 2048;

function firstLineNumbers(text: string, found: Places): number[] {
  const numbers: number[] = [];
  let counted = 0;
  for (const { start } of found.list()) {
    numbers.push((numbers.at(-1) ?? 1) + countLineFeeds(text.slice(counted, start)));
    if (numbers.length === MAX_SHOWN) break;
    counted = start;
  }
  return numbers;
}

const outline = (line: string): string => roughly(appearance(line)).replace(/\s+/g, '');

async function outlinesOf(lines: readonly string[], pacer: Pacer): Promise<string[]> {
  const outlines: string[] = [];
  for (const line of lines) {
    let whole = '';
    for (let at = 0; at < line.length; at += PIECE_LENGTH) {
      if (pacer.due) await pacer.rest();
      whole += outline(line.slice(at, at + PIECE_LENGTH));
    }
    outlines.push(whole);
  }
  return outlines;
}

/** The start at which most wanted lines match, or else the line most like the first wanted one. */
async function likeliestStart(
  realLines: readonly string[],
  wantedLines: readonly string[],
  pacer: Pacer,
): Promise<number | undefined> {
  const lines = await outlinesOf(realLines, pacer);
  // Only the beginning of a wanted line is looked for, which keeps each search linear.
  const wanted = wantedLines.map((line) =>
    outline(line.slice(0, PIECE_LENGTH)).slice(0, MAX_LINE_LENGTH),
  );
  const agreement = (start: number): number =>
    wanted.reduce((sum, line, n) => sum + (lines[start + n]?.includes(line) ? line.length : 0), 0);
  const grams = new Set(gramsOf(wanted[0] ?? ''));
  const likeness = (index: number): number =>
    new Set(gramsOf(lines[index]?.slice(0, MAX_GRAMS) ?? '').filter((gram) => grams.has(gram)))
      .size;
  return (await indexOfHighest(lines, agreement, pacer)) ?? indexOfHighest(lines, likeness, pacer);
}

const gramsOf = (text: string): string[] =>
  Array.from({ length: text.length - GRAM_LENGTH + 1 }, (_, at) =>
    text.slice(at, at + GRAM_LENGTH),
  );

/** `undefined` if nothing scores above zero. */
async function indexOfHighest(
  items: readonly unknown[],
  score: (index: number) => number,
  pacer: Pacer,
): Promise<number | undefined> {
  let best: { index?: number; score: number } = { score: 0 };
  for (const index of items.keys()) {
    if (pacer.due) await pacer.rest();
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
