// DrawingML: the shapes, tables, charts and diagrams that all three kinds of Office file share.
import { oneLine, tableRow } from '../output.js';
import type { Part } from './part.js';
import { child, type Element, findAll, isTrue } from './xml.js';

/** The lines of all that is drawn below `from`, which belongs to `part`. */
export async function drawnLines(part: Part, from: Element | undefined): Promise<string[]> {
  const lines: string[][] = [];
  for (const element of findAll(from, 'sp', 'tbl', 'pic', 'chart', 'relIds')) {
    lines.push(await linesOf(part, element));
  }
  return lines.flat();
}

async function linesOf(part: Part, element: Element): Promise<string[]> {
  const { name, attributes } = element;
  if (name === 'chart') return chartLines(await part.readRelated(attributes.id));
  if (name === 'relIds') return [drawnText(await part.readRelated(attributes.dm))];
  if (name === 'tbl') {
    return findAll(element, 'tr').map((row) => tableRow(findAll(row, 'tc').map(drawnText)));
  }
  const { descr, hidden } = findAll(element, 'cNvPr')[0]?.attributes ?? {};
  if (isTrue(hidden)) return [];
  if (name === 'pic') return [descr ? `[Picture: ${oneLine(descr)}]` : '[Picture]'];
  const role = findAll(element, 'ph')[0]?.attributes.type;
  if (role === 'sldNum') return [];
  const text = drawnText(element);
  return [text && (role === 'title' || role === 'ctrTitle') ? `# ${oneLine(text)}` : text];
}

export function drawnText(from: Element | undefined): string {
  const paragraphs = findAll(from, 'p').map((paragraph) => {
    const indent = '  '.repeat(Number(child(paragraph, 'pPr')?.attributes.lvl ?? 0));
    const runs = findAll(paragraph, 't', 'br').map(({ name, text }) =>
      name === 't' ? text : '\n',
    );
    return indent + runs.join('');
  });
  return paragraphs.join('\n');
}

/** Its titles, then a table of the values that were last drawn. */
function chartLines(chart: Element | undefined): string[] {
  const titles = findAll(chart, 'title').map((title) => oneLine(drawnText(title)));
  const rows = findAll(chart, 'ser').flatMap((series) => [
    tableRow(['', ...valuesIn(series, 'cat', 'xVal')]),
    tableRow([valuesIn(child(series, 'tx')).join(' '), ...valuesIn(series, 'val', 'yVal')]),
  ]);
  return [`[${['Chart', ...titles.filter(Boolean)].join(': ')}]`, ...new Set(rows)];
}

function valuesIn(from: Element | undefined, ...names: string[]): string[] {
  const [holder] = names.length > 0 ? findAll(from, ...names) : [from];
  const values: (string | undefined)[] = [];
  for (const point of findAll(holder, 'pt')) {
    values[Number(point.attributes.idx)] ??= child(point, 'v')?.text ?? '';
  }
  return Array.from(values, (value = '') => value);
}
