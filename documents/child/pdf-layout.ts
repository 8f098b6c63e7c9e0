// A PDF has only placed characters. This finds its paragraphs, so that a search can match a phrase
// that runs over the end of a line. A table's cells keep their places, as empty ones leave no trace.

/** In points, from the bottom left of the page. */
export interface Glyph {
  readonly text: string;
  readonly left: number;
  readonly top: number;
  readonly right: number;
  readonly bottom: number;
}

interface Line {
  text: string;
  readonly left: number;
  right: number;
  readonly bottom: number;
  readonly height: number;
  /** Where its first word ends. */
  wordEnd: number | undefined;
  /** Where in `text` each cell after the first begins, and where on the page. */
  readonly cells: { readonly index: number; readonly left: number }[];
}

/** What PDFium gives for a hyphen at the end of a line, with no line break after it. */
const BREAKING_HYPHEN = '\u0002';
/** Whether such a hyphen belongs to the word cannot be told, so a search takes this one as either. */
const HYPHEN = '\u2010';
/** Chinese and Japanese put no space between words. */
const UNSPACED = /[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]/;
const LIST_ITEM = /^(?:[•◦▪\uf0b7]|\d{1,2}[.)] )/;
/** Ligatures, and the radicals that many fonts name in place of the same Chinese character. */
const PRINTED_FORMS = /[\ufb00-\ufb06\u2e80-\u2fdf]/g;

/** The glyphs are in PDFium's reading order, with the spaces and line breaks that it infers. */
export function paragraphsOf(glyphs: readonly Glyph[]): string[] {
  const lines = linesOf(glyphs);
  const margin = lines.reduce((least, { left }) => Math.min(least, left), Infinity);
  let text = '';
  for (const [index, line] of lines.entries()) {
    const next = lines[index + 1];
    // A row with one cell looks like a plain line, but for the row above it.
    const isRow = line.cells.length > 0 || (text.endsWith('\n') && lines[index - 1]?.cells.length);
    text += isRow ? laidOut(line, margin) : line.text;
    if (!next || (line.text.endsWith(HYPHEN) && next.cells.length === 0)) continue;
    if (!wraps(line, next, lines.slice(Math.max(index - 3, 0), index + 4))) text += '\n';
    else if (!UNSPACED.test(`${line.text.at(-1)}${next.text[0]}`)) text += ' ';
  }
  const plain = text.replace(PRINTED_FORMS, (form) => form.normalize('NFKC'));
  return plain.split('\n').filter(Boolean);
}

function linesOf(glyphs: readonly Glyph[]): Line[] {
  const lines: Line[] = [];
  let line: Line | undefined;
  let space = '';
  for (const { text, left, top, right, bottom } of glyphs) {
    if (text === '\n') line = undefined;
    if (text.trim() === '') {
      space = ' ';
      continue;
    }
    if (line) {
      if (space || UNSPACED.test(text)) line.wordEnd ??= line.right;
      if (left - line.right > line.height) line.cells.push({ index: line.text.length, left });
      else line.text += space;
    } else {
      const height = top - bottom;
      line = { text: '', left, right, bottom, height, wordEnd: undefined, cells: [] };
      lines.push(line);
    }
    space = '';
    line.text += text === BREAKING_HYPHEN ? HYPHEN : text;
    line.right = right;
    if (text === BREAKING_HYPHEN) line = undefined;
  }
  return lines;
}

const POINTS_PER_COLUMN = 5;
const MAX_COLUMN = 400;

function laidOut({ text, left, cells }: Line, margin: number): string {
  return [{ index: 0, left }, ...cells].reduce((row, cell, at) => {
    const column = Math.min(Math.round((cell.left - margin) / POINTS_PER_COLUMN), MAX_COLUMN);
    return (row && `${row}  `).padEnd(column) + text.slice(cell.index, cells[at]?.index);
  }, '');
}

/** Whether `line` ended only because the first word of `next` would not fit in their column. */
function wraps(line: Line, next: Line, neighbours: readonly Line[]): boolean {
  const { height } = line;
  const drop = line.bottom - next.bottom;
  const isAlike = Math.abs(height - next.height) < 0.3 * height;
  if (line.cells.length + next.cells.length > 0 || LIST_ITEM.test(next.text)) return false;
  if (!isAlike || drop <= 0 || drop > 2.5 * height) return false;
  const column = neighbours.filter(({ left }) => Math.abs(left - line.left) < 4 * height);
  const edge = Math.max(...column.map(({ right }) => right));
  // The longest line of a list reaches the edge too, but running text has no column so narrow.
  if (edge - line.left < 14 * height) return false;
  return line.right + 2 * height + (next.wordEnd ?? next.right) - next.left > edge;
}
