import { type Output, oneLine, tableRow } from '../output.js';
import { drawnLines } from './drawing.js';
import type { Part } from './part.js';
import { WordStyles } from './word-styles.js';
import { child, type Element, findAll, valueAt } from './xml.js';

/** The text with its tracked changes accepted, then its notes, comments, headers and footers. */
export async function readWord(main: Part, root: Element, output: Output): Promise<void> {
  const styles = new WordStyles(
    await main.readRelated('styles'),
    await main.readRelated('numbering'),
  );
  const reader = new WordReader(styles);
  for (const { text, heading } of await reader.blocks(main, root)) {
    if (heading) output.enter(heading);
    output.add(text);
  }
  for (const kind of ['footnote', 'endnote', 'comment']) {
    const [part] = await main.related(`${kind}s`);
    for (const note of findAll(await part?.read(), kind)) {
      const { id, author } = note.attributes;
      const label = reader.labels.get(`${kind} ${id}`);
      if (!part || !label) continue;
      output.enter(label);
      output.add(`[${label}${author ? `, by ${author}` : ''}] ${await reader.line(part, note)}`);
    }
  }
  for (const kind of ['Header', 'Footer']) {
    const texts = new Set<string>();
    for (const part of await main.related(kind.toLowerCase())) {
      texts.add(await reader.line(part, await part.read()));
    }
    output.enter(kind);
    for (const text of texts) if (text) output.add(`[${kind}] ${text}`);
  }
}

interface Block {
  readonly text: string;
  readonly heading?: string;
}

const CHARACTERS = new Map([
  ['tab', '\t'],
  ['ptab', '\t'],
  ['br', '\n'],
  ['cr', '\n'],
  ['noBreakHyphen', '-'],
]);

/** Parts of an equation, which would otherwise run together. */
const MATH = new Map([
  ['num', ''],
  ['den', '/'],
  ['sup', '^'],
  ['sub', '_'],
  ['rad', '√'],
  ['d', ''],
]);

/** Settings, deleted text, and the reading above a Chinese or Japanese word. */
const UNSEEN = ['pPr', 'del', 'moveFrom', 'rt'];

const NOTES = new Map([
  ['footnote', 'Footnote'],
  ['endnote', 'Endnote'],
  ['comment', 'Comment'],
]);

class WordReader {
  /** For each note that the text refers to, by its kind and id. */
  readonly labels = new Map<string, string>();
  readonly #counts = new Map<string, number>();
  readonly #styles: WordStyles;

  constructor(styles: WordStyles) {
    this.#styles = styles;
  }

  async blocks(part: Part, from: Element): Promise<Block[]> {
    const blocks: Block[] = [];
    for (const element of findAll(from, 'p', 'tr')) {
      if (element.name === 'p') blocks.push(await this.#paragraph(part, element));
      else if (!child(element, 'trPr', 'del')) blocks.push(await this.#row(part, element));
    }
    return blocks;
  }

  async line(part: Part, from: Element): Promise<string> {
    return oneLine((await this.blocks(part, from)).map(({ text }) => text).join('\n'));
  }

  async #row(part: Part, row: Element): Promise<Block> {
    const cells: string[] = [];
    for (const cell of findAll(row, 'tc')) {
      const span = Number(valueAt(cell, 'tcPr', 'gridSpan') ?? 1);
      cells.push(await this.line(part, cell), ...Array.from({ length: span - 1 }, () => ''));
    }
    return { text: tableRow(cells) };
  }

  async #paragraph(part: Part, paragraph: Element): Promise<Block> {
    const properties = child(paragraph, 'pPr');
    const content = await this.#inline(part, paragraph);
    if (content === '' && child(properties, 'rPr', 'del')) return { text: '' };
    const text = this.#styles.nextLabel(properties) + content;
    const level = this.#styles.headingLevel(properties);
    if (!level || content.trim() === '') return { text };
    return { text: `${'#'.repeat(level)} ${oneLine(text)}`, heading: oneLine(text) };
  }

  async #inline(part: Part, element: Element): Promise<string> {
    const { name, attributes, children } = element;
    if (name === 't') return element.text;
    if (UNSEEN.includes(name) || isHidden(element)) return '';
    if (name === 'txbxContent') return `\n${await this.line(part, element)}\n`;
    if (name === 'graphicData' && findAll(element, 'txbxContent').length === 0) {
      return (await drawnLines(part, element)).join('\n');
    }
    if (name.endsWith('Reference'))
      return this.#refer(name.replace('Reference', ''), attributes.id);
    let text = CHARACTERS.get(name) ?? '';
    for (const each of children) text += await this.#inline(part, each);
    return text && MATH.has(name) ? `${MATH.get(name)}(${text})` : text;
  }

  #refer(kind: string, id: string | undefined): string {
    if (!NOTES.has(kind)) return '';
    const count = (this.#counts.get(kind) ?? 0) + 1;
    const label = `${NOTES.get(kind)} ${count}`;
    this.#counts.set(kind, count);
    this.labels.set(`${kind} ${id}`, label);
    return `[${label}]`;
  }
}

function isHidden(run: Element): boolean {
  const vanish = child(run, 'rPr', 'vanish');
  return vanish !== undefined && !['0', 'false', 'off'].includes(vanish.attributes.val ?? '');
}
