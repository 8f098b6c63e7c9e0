import { inMib } from '../../contract/limits.js';
import { type Document, LIMITS, Unreadable } from '../job.js';

const MAX_PLACE_LENGTH = 80;

/** Gathers a document's lines, and where each page, heading, sheet or slide begins. */
export class Output {
  readonly #lines: string[] = [];
  readonly #places: Document['places'] = [];
  #length = 0;

  /** Names the place that begins with the next line. */
  enter(name: string): void {
    const short = name.slice(0, MAX_PLACE_LENGTH).toWellFormed();
    this.#places.push({ line: this.#lines.length + 1, name: short });
  }

  /** As `enter`, with a line that shows the name. */
  mark(name: string): void {
    this.enter(name);
    this.add(`[${name}]`);
  }

  /** Leaves out blank lines. */
  add(text: string): void {
    this.#length += text.length;
    if (this.#length > LIMITS.textLength) {
      throw new Unreadable(`has over ${inMib(LIMITS.textLength)} of text. Split it up.`);
    }
    for (const line of text.split(/[\n\r\v\u2028]/)) {
      if (line.trim() !== '') this.#lines.push(`${line.replaceAll('\0', '').trimEnd()}\n`);
    }
  }

  finish(hasScans = false): Document {
    return { text: Buffer.from(this.#lines.join('')), places: this.#places, hasScans };
  }
}

export const oneLine = (text: string): string => text.trim().replace(/\s*[\n\r\v]\s*/g, ' ');

export const tableRow = (cells: readonly string[]): string =>
  `| ${cells.map((cell) => oneLine(cell).replaceAll('|', '\\|')).join(' | ')} |`;
