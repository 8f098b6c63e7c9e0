import { INHERITED_PATH_PATTERN } from '../../linux/inherited-files.js';
import { UTF8 } from '../text/encoding.js';

export interface PrintedLine {
  /** The descriptor that ripgrep had the file on. */
  readonly fd: number;
  readonly line: number;
  /** False for a line of context. */
  readonly isMatch: boolean;
  /** Without its line feed. Absent if it is not UTF-8. */
  readonly text: string | undefined;
  readonly isCut: boolean;
}

/** The options that give the form read here. `--json` would repeat every match of a huge line. */
export const LINE_FORMAT = [
  '--with-filename',
  '--no-heading',
  '--line-number',
  '--column',
  '--no-context-separator',
];

const MAX_LINE_BYTES = 2000;

/** Parses ripgrep's output. For a long line, it keeps only the part around the first match. */
export async function* printedLines(output: AsyncIterable<Buffer>): AsyncGenerator<PrintedLine> {
  let reader = new LineReader();
  for await (const chunk of output) {
    let start = 0;
    for (let end = chunk.indexOf(LF); end !== -1; end = chunk.indexOf(LF, start)) {
      reader.push(chunk.subarray(start, end));
      const line = reader.finish();
      if (line) yield line;
      reader = new LineReader();
      start = end + 1;
    }
    reader.push(chunk.subarray(start));
  }
}

const LF = 0x0a;
/** The path, a NUL and the line's number. Then `:column:` for a match, or `-` for context. */
const HEADER = new RegExp(String.raw`^${INHERITED_PATH_PATTERN}.(\d+)(?::(\d+):|-)`);
const MAX_HEADER_BYTES = 80;

class LineReader {
  #head: Buffer = Buffer.alloc(0);
  /** The end of what has come so far, up to a little past the match. */
  #kept: Buffer = Buffer.alloc(0);
  #keptEnd = 0;
  #length = 0;

  push(piece: Buffer): void {
    if (this.#head.length < MAX_HEADER_BYTES) {
      this.#head = Buffer.concat([this.#head, piece.subarray(0, MAX_HEADER_BYTES)]);
    }
    const wanted = (this.#header()?.matchAt ?? 0) + MAX_LINE_BYTES + 1 - this.#length;
    this.#length += piece.length;
    if (wanted <= 0) return;
    this.#kept = Buffer.concat([this.#kept, piece.subarray(0, wanted)]).subarray(-KEPT_BYTES);
    this.#keptEnd += Math.min(wanted, piece.length);
  }

  /** `undefined` for a line that is not from a file. */
  finish(): PrintedLine | undefined {
    const header = this.#header();
    if (!header) return undefined;
    const { fd, line, isMatch, textAt, matchAt } = header;
    const from = Math.max(textAt, Math.min(matchAt - LEAD_BYTES, this.#length - MAX_LINE_BYTES));
    const keptStart = this.#keptEnd - this.#kept.length;
    const isCut = this.#length - textAt > MAX_LINE_BYTES;
    let start = from - keptStart;
    let end = start + MAX_LINE_BYTES;
    while (from > textAt && isContinuation(this.#kept[start])) start += 1;
    while (isCut && isContinuation(this.#kept[end])) end -= 1;
    return { fd, line, isMatch, isCut, text: UTF8.decode(this.#kept.subarray(start, end)) };
  }

  #header():
    | (Omit<PrintedLine, 'text' | 'isCut'> & { textAt: number; matchAt: number })
    | undefined {
    const [header, fd, line, column] = HEADER.exec(this.#head.toString('latin1')) ?? [];
    if (header === undefined) return undefined;
    const textAt = header.length;
    const matchAt = textAt + Number(column ?? 1) - 1;
    return { fd: Number(fd), line: Number(line), isMatch: column !== undefined, textAt, matchAt };
  }
}

const LEAD_BYTES = MAX_LINE_BYTES / 4;
const KEPT_BYTES = 2 * MAX_LINE_BYTES + 1;

const isContinuation = (byte = 0): boolean => (byte & 0xc0) === 0x80;
