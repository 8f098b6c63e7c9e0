import { isUtf8 } from 'node:buffer';
import { ServerFsError } from '../../contract/errors.js';

/** `decode` and `encode` give `undefined` rather than put in a replacement character. */
export interface Encoding {
  /** The name in the WHATWG Encoding Standard, which ripgrep knows too. */
  readonly name: string;
  /** A line feed. Its length is the size of a code unit. */
  readonly newline: Buffer;
  /** The most UTF-8 bytes that one byte can become. */
  readonly growth: number;
  decode(bytes: Buffer): string | undefined;
  encode(text: string): Buffer | undefined;
  /** Whether the label's own encoding has this text. The standard reads `latin1` as Windows-1252. */
  fitsLabel?(text: string): boolean;
}

export const UTF8: Encoding = {
  name: 'utf-8',
  newline: Buffer.of(0x0a),
  growth: 1,
  decode: (bytes) => (isUtf8(bytes) ? bytes.toString() : undefined),
  encode: (text) => Buffer.from(text),
};

/** The encoding that a caller's `encoding` argument names. */
export async function encodingNamed(label = 'utf-8'): Promise<Encoding> {
  const spelling = label.toLowerCase().replace(/[^a-z0-9]/g, '');
  // Most calls end here, and so never load the tables of the other encodings.
  if (spelling === 'utf8') return UTF8;

  const { legacyEncoding, standardName } = await import('./legacy-encoding.js');
  const name = OTHER_SPELLINGS.get(spelling) ?? standardName(label) ?? standardName(spelling);
  if (name === undefined) {
    throw new ServerFsError(
      'INVALID_REQUEST',
      `encoding: ${JSON.stringify(label)} is not supported. Some that are: utf-8, utf-16le, windows-1252, gbk, big5, shift_jis, euc-kr.`,
    );
  }
  const unicode = [UTF8, UTF16LE, UTF16BE].find((encoding) => encoding.name === name);
  return unicode ?? legacyEncoding(name, spelling);
}

/** The byte order mark that `head` opens with, and the encoding that it names. */
export const findBom = (head: Buffer): { bom: Buffer; encoding: Encoding } | undefined =>
  BOMS.find(({ bom }) => bom.equals(head.subarray(0, bom.length)));

/** The index of the first whole code unit at or after `from` that equals `unit`, or -1. */
export function indexOfUnit(bytes: Buffer, unit: Buffer, from = 0): number {
  // A search for a number is several times as fast as one for a buffer.
  if (unit.length === 1) return bytes.indexOf(unit[0] ?? 0, from);
  let index = bytes.indexOf(unit, from);
  while (index % 2 === 1) index = bytes.indexOf(unit, index + 1);
  return index;
}

/** As `indexOfUnit`, for the last one that lies wholly before `end`. */
export function lastIndexOfUnit(bytes: Buffer, unit: Buffer, end: number): number {
  if (end < unit.length) return -1;
  let index = bytes.lastIndexOf(unit, end - unit.length);
  while (index > 0 && index % unit.length !== 0) index = bytes.lastIndexOf(unit, index - 1);
  return index;
}

function utf16(name: string, reorder: (bytes: Buffer) => Buffer): Encoding {
  const encode = (text: string): Buffer => reorder(Buffer.from(text, 'utf16le'));
  return {
    name,
    newline: encode('\n'),
    growth: 1.5,
    encode,
    decode(bytes) {
      try {
        return new TextDecoder(name, { fatal: true, ignoreBOM: true }).decode(bytes);
      } catch {
        return undefined;
      }
    },
  };
}

const UTF16LE = utf16('utf-16le', (bytes) => bytes);
const UTF16BE = utf16('utf-16be', (bytes) => bytes.swap16());

const BOMS = [
  { bom: Buffer.of(0xef, 0xbb, 0xbf), encoding: UTF8 },
  { bom: Buffer.of(0xff, 0xfe), encoding: UTF16LE },
  { bom: Buffer.of(0xfe, 0xff), encoding: UTF16BE },
];

/** Python's and Windows' names, which the standard lacks. */
const OTHER_SPELLINGS = new Map([
  ['utf8sig', 'utf-8'],
  ['utf16', 'utf-16le'],
  ['utf16le', 'utf-16le'],
  ['utf16be', 'utf-16be'],
  ['cp874', 'windows-874'],
  ['cp932', 'shift_jis'],
  ['cp936', 'gbk'],
  ['cp949', 'euc-kr'],
  ['cp950', 'big5'],
]);
