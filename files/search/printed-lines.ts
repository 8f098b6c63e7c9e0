import { INHERITED_PATH_PATTERN } from '../../linux/inherited-files.js';
import { LineSplitter } from '../../wire/lines.js';
import { isInsideCharacter } from '../../wire/utf8.js';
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

/** Parses ripgrep's output. A line is no longer than its file, which is within the search's limit. */
export async function* printedLines(
  output: AsyncIterable<Buffer>,
): AsyncGenerator<PrintedLine, undefined> {
  const splitter = new LineSplitter(Number.POSITIVE_INFINITY);
  for await (const chunk of output) {
    yield* Array.from(splitter.split(chunk)).flatMap(({ bytes }) => parseLine(bytes) ?? []);
  }
}

/** The options that give the form read here. `--json` would repeat every match of a huge line. */
export const LINE_FORMAT = [
  '--with-filename',
  '--no-heading',
  '--line-number',
  '--column',
  '--no-context-separator',
];

/** The path, a NUL and the line's number. Then `:column:` for a match, or `-` for context. */
const HEADER = new RegExp(String.raw`^${INHERITED_PATH_PATTERN}.(\d+)(?::(\d+):|-)`);
const MAX_HEADER_BYTES = 80;
const MAX_LINE_BYTES = 2000;
const LEAD_BYTES = MAX_LINE_BYTES / 4;

/** Of a long line, only the part around the first match is kept. */
function parseLine(printed: Buffer): PrintedLine | undefined {
  const [header, fd, line, column] =
    HEADER.exec(printed.toString('latin1', 0, MAX_HEADER_BYTES)) ?? [];
  if (header === undefined) return undefined;
  const bytes = printed.subarray(header.length, -1);
  const matchAt = Number(column ?? 1) - 1;
  let start = Math.max(0, Math.min(matchAt - LEAD_BYTES, bytes.length - MAX_LINE_BYTES));
  let end = start + MAX_LINE_BYTES;
  while (start > 0 && isInsideCharacter(bytes, start)) start += 1;
  while (isInsideCharacter(bytes, end)) end -= 1;
  return {
    fd: Number(fd),
    line: Number(line),
    isMatch: column !== undefined,
    text: UTF8.decode(bytes.subarray(start, end)),
    isCut: bytes.length > MAX_LINE_BYTES,
  };
}
