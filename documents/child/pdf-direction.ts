// PDFium reverses each Arabic or Hebrew word, but guesses at the order of the words in a mixed line.
// So such a line is put in reading order from where its glyphs stand.
import type { Glyph } from './pdf-layout.js';

const RIGHT_TO_LEFT = /(?=\p{L}|\p{M})[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/u;

/** Over the letters of `kindOf`: what is read against the direction of its line. */
const LEFT_TO_RIGHT_RUN = /L(?:[^R]*[LN])?|N(?:,?N)*%?/g;
const RIGHT_TO_LEFT_RUN = /R(?:[^L]*R)?/g;

/** A right-to-left line is also mirrored on the page, so that it is laid out like any other. */
export function inReadingOrder(glyphs: readonly Glyph[]): readonly Glyph[] {
  if (!glyphs.some(({ text }) => RIGHT_TO_LEFT.test(text))) return glyphs;
  const edge = glyphs.reduce((most, { right }) => Math.max(most, right), 0);
  const lines: Glyph[][] = [[]];
  for (const glyph of glyphs) {
    lines.at(-1)?.push(glyph);
    if (glyph.text === '\n') lines.push([]);
  }
  return lines.flatMap((line) => orderLine(line, edge));
}

function orderLine(line: readonly Glyph[], edge: number): readonly Glyph[] {
  const count = (kind: string): number => line.filter(({ text }) => kindOf(text) === kind).length;
  if (count('R') === 0) return line;
  const seen = line
    .filter(({ text }) => text.trim() !== '')
    .sort((a, b) => a.left - b.left)
    .flatMap((glyph, at, all) => {
      const gap = glyph.left - (all[at - 1]?.right ?? glyph.left);
      return gap > 0.12 * (glyph.top - glyph.bottom) ? [{ ...glyph, text: ' ' }, glyph] : [glyph];
    });
  const isRightToLeft = count('R') >= count('L');
  const texts = seen.map(({ text }) => text);
  const read = isRightToLeft
    ? fromTheRight(texts)
    : mapRuns(texts, RIGHT_TO_LEFT_RUN, fromTheRight);
  const places = isRightToLeft
    ? seen.map((each) => ({ ...each, left: edge - each.right, right: edge - each.left })).reverse()
    : seen;
  const ending = line.filter(({ text }) => text === '\n');
  return [...places.map((place, at) => ({ ...place, text: facingInwards(read, at) })), ...ending];
}

const fromTheRight = (texts: readonly string[]): string[] =>
  mapRuns(texts, LEFT_TO_RIGHT_RUN, (run) => run.reverse()).reverse();

const BRACKETS: readonly (readonly [string, string])[] = [
  ['(', ')'],
  ['[', ']'],
];

/** A PDF may name a mirrored bracket by its shape or by its meaning. The word beside it tells which. */
function facingInwards(texts: readonly string[], at: number): string {
  const [before = ' ', text = '', after = ' '] = [texts[at - 1], texts[at], texts[at + 1]];
  const pair = BRACKETS.find((each) => each.includes(text));
  if (!pair) return text;
  if (/^ [\p{L}\p{N}]/u.test(before + after)) return pair[0];
  return /^[\p{L}\p{N}][ .,;:!?،]/u.test(before + after) ? pair[1] : text;
}

function mapRuns(
  texts: readonly string[],
  pattern: RegExp,
  change: (run: string[]) => string[],
): string[] {
  const changed = [...texts];
  for (const { 0: run, index } of texts.map(kindOf).join('').matchAll(pattern)) {
    changed.splice(index, run.length, ...change(texts.slice(index, index + run.length)));
  }
  return changed;
}

function kindOf(text: string): string {
  if (RIGHT_TO_LEFT.test(text)) return 'R';
  if (/\p{L}/u.test(text)) return 'L';
  if (/\p{Nd}/u.test(text)) return 'N';
  if (/[.,:/-]/.test(text)) return ',';
  return text === '%' ? text : ' ';
}
