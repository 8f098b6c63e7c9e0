import { documentKindOf } from '../../documents/formats.js';
import type { Folder } from '../../settings/settings.js';
import { pathError } from '../errors.js';
import type { Opened } from '../open.js';
import { readBytes, SMALL_READ_BYTES } from '../read-bytes.js';
import { type Encoding, findBom, indexOfUnit } from './encoding.js';
import { explainBinary } from './not-text.js';

/** An open file whose encoding is known. Offsets count from the end of its byte order mark. */
export interface TextFile {
  readonly folder: Folder;
  readonly path: string;
  readonly encoding: Encoding;
  readonly bom: Buffer;
  readonly size: number;
  /** As on old Macs. The `newline` of its `encoding` is then a CR. */
  readonly endsLinesInCr?: true;
  /** The first bytes of the file, which may show that it is not text at all. */
  readonly head: Buffer;
  /** Stops at the end of the file. `scratch` saves an allocation, and may or may not be used. */
  read(offset: number, length: number, scratch?: Buffer): Promise<Buffer>;
}

/** A small file is read whole. A large one is only sniffed, as the page is probably further on. */
export function readHead(folder: Folder, path: string, file: Opened): Promise<Buffer> {
  const size = Number(file.stats.size);
  const head = Buffer.allocUnsafe(size <= SMALL_READ_BYTES ? size : SNIFF_BYTES);
  return readBytes(folder, path, file, head);
}

/** Refuses a binary file. A byte order mark wins over `named`. */
export async function asTextFile(
  folder: Folder,
  path: string,
  file: Opened,
  named: Encoding,
  knownHead?: Buffer,
): Promise<TextFile> {
  const fileSize = Number(file.stats.size);
  const head = knownHead ?? (await readHead(folder, path, file));
  if (/^(?:fffe0000|0000feff)/.test(head.toString('hex', 0, 4))) {
    throw pathError('UNSUPPORTED_TEXT_ENCODING', folder, path, 'is UTF-32. Save it as UTF-8.');
  }

  const { bom, encoding } = findBom(head) ?? { bom: Buffer.alloc(0), encoding: named };
  const text: TextFile = {
    folder,
    path,
    encoding,
    bom,
    size: fileSize - bom.length,
    head,
    async read(offset, length, scratch) {
      const start = bom.length + offset;
      const end = Math.min(start + length, fileSize);
      if (end <= head.length) return head.subarray(start, end);
      const buffer = scratch?.subarray(0, end - start) ?? Buffer.allocUnsafe(end - start);
      return readBytes(folder, path, file, buffer, start);
    },
  };
  assertNotBinary(text, head.subarray(0, SNIFF_BYTES));
  if (indexOfUnit(head, encoding.newline) !== -1) return text;

  const newline = Buffer.from(encoding.newline.map((byte) => byte && 0x0d));
  const ends = await endsOf(text);
  const holds = (unit: Buffer): boolean => ends.some((end) => indexOfUnit(end, unit) !== -1);
  if (holds(encoding.newline) || !holds(newline)) return text;
  return { ...text, encoding: { ...encoding, newline }, endsLinesInCr: true };
}

/** A log may open with a progress bar, which has CRs too, so its end is looked at as well. */
const endsOf = (text: TextFile): Promise<Buffer[]> =>
  Promise.all(
    [0, Math.max(text.size - SMALL_READ_BYTES, 0)].map((at) => text.read(at, SMALL_READ_BYTES)),
  );

export function assertNotBinary(text: TextFile, bytes: Buffer): void {
  const { folder, path, encoding, head, size } = text;
  const hasNul = indexOfUnit(bytes, Buffer.alloc(encoding.newline.length)) !== -1;
  // A PDF need hold no NUL, but its text is not in its bytes, and an edit would break it.
  if (!hasNul && !documentKindOf(path, head)) return;
  throw pathError('BINARY_FILE', folder, path, explainBinary(folder, path, head, size));
}

/** With `firstLine`, the line in which `bytes` begin, an error names the line that is invalid. */
export function decode(text: TextFile, bytes: Buffer, firstLine: number | null = null): string {
  const decoded = text.encoding.decode(bytes);
  if (decoded !== undefined) return decoded;
  const where =
    firstLine === null ? '' : ` in line ${firstLine + countValidLines(text.encoding, bytes)}`;
  const advice =
    text.bom.length > 0
      ? ', although its byte order mark says so.'
      : '. Unless it is damaged or half written there, pass the `encoding` that it was saved in, such as "windows-1252" or "gbk".';
  const detail = `is not valid ${text.encoding.name}${where}${advice}`;
  throw pathError('UNSUPPORTED_TEXT_ENCODING', text.folder, text.path, detail);
}

/** How many whole lines come before the first that does not decode. */
function countValidLines(encoding: Encoding, bytes: Buffer): number {
  for (let count = 0, start = 0; ; count += 1) {
    const end = indexOfUnit(bytes, encoding.newline, start);
    if (end === -1 || encoding.decode(bytes.subarray(start, end)) === undefined) return count;
    start = end + encoding.newline.length;
  }
}

const SNIFF_BYTES = 1024;
