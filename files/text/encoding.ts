import { isUtf8 } from 'node:buffer';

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

export const UTF16LE = utf16('utf-16le', (bytes) => bytes);
export const UTF16BE = utf16('utf-16be', (bytes) => bytes.swap16());

const BOMS = [
  { bom: Buffer.of(0xef, 0xbb, 0xbf), encoding: UTF8 },
  { bom: Buffer.of(0xff, 0xfe), encoding: UTF16LE },
  { bom: Buffer.of(0xfe, 0xff), encoding: UTF16BE },
];
