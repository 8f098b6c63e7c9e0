import { type Output, oneLine, tableRow } from '../output.js';
import { CellFormats } from './cell-formats.js';
import { drawnLines } from './drawing.js';
import type { Part } from './part.js';
import { child, type Element, findAll, isTrue } from './xml.js';

/** Each row begins with its number, and its cells begin at column A. */
export async function readWorkbook(main: Part, root: Element, output: Output): Promise<void> {
  const strings: string[] = [];
  await main.readRelated('sharedStrings', (element) => {
    if (element.name === 'si') strings.push(stringOf(element));
    return element.name === 'si';
  });
  const isFrom1904 = isTrue(child(root, 'workbookPr')?.attributes.date1904);
  const formats = new CellFormats(await main.readRelated('styles'), isFrom1904);

  for (const { attributes } of findAll(child(root, 'sheets'), 'sheet')) {
    const { id, name, state = 'visible' } = attributes;
    const [sheet] = await main.related(id);
    if (!sheet) continue;
    output.mark(`Sheet "${name}"${state === 'visible' ? '' : ', hidden'}`);
    let number = 0;
    await sheet.read((row) => {
      if (row.name !== 'row') return false;
      number = Number(row.attributes.r ?? number + 1);
      const cells = cellsOf(row, (cell) => shownIn(cell, strings, formats));
      if (cells.length > 0) output.add(`${number} ${tableRow(cells)}`);
      return true;
    });
    for (const comment of findAll(await sheet.readRelated('comments'), 'comment')) {
      output.add(`[Comment on ${comment.attributes.ref}: ${oneLine(stringOf(comment))}]`);
    }
    for (const drawing of await sheet.related('drawing')) {
      output.add((await drawnLines(drawing, await drawing.read())).join('\n'));
    }
  }
}

/** Up to the last cell that shows something. */
function cellsOf(row: Element, show: (cell: Element) => string): string[] {
  const cells: (string | undefined)[] = [];
  let column = 0;
  for (const cell of findAll(row, 'c')) {
    column = columnOf(cell.attributes.r ?? '') || column + 1;
    const text = show(cell);
    if (text.trim() !== '') cells[column - 1] = text;
  }
  return Array.from(cells, (text = '') => text);
}

/** 28 for `AB7`. */
const columnOf = (reference: string): number =>
  Array.from(/^[A-Z]{1,3}/.exec(reference)?.[0] ?? '').reduce(
    (column, letter) => column * 26 + letter.charCodeAt(0) - 64,
    0,
  );

function shownIn(cell: Element, strings: readonly string[], formats: CellFormats): string {
  const { t: type = 'n', s: style = '0' } = cell.attributes;
  const value = child(cell, 'v')?.text ?? '';
  if (type === 'inlineStr') return stringOf(cell);
  if (value === '') {
    // A script that writes a workbook leaves its formulas for Excel to work out.
    const formula = type === 'n' && child(cell, 'f')?.text;
    return formula ? `=${formula}` : '';
  }
  if (type === 's') return strings[Number(value)] ?? '';
  if (type === 'b') return isTrue(value) ? 'TRUE' : 'FALSE';
  return type === 'n' ? formats.show(Number(value), Number(style)) : value;
}

/** `rPh` is the reading of Japanese text, and `_x000D_` is how Excel escapes a character. */
const stringOf = (element: Element): string =>
  findAll(element, 't', 'rPh')
    .map(({ name, text }) => (name === 't' ? text : ''))
    .join('')
    .replace(/_x([0-9A-F]{4})_/g, (_, hex: string) => String.fromCharCode(Number(`0x${hex}`)));
