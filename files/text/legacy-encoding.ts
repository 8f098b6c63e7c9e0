import { normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { createSinglebyteEncoder } from '@exodus/bytes/single-byte.js';
import iconv from 'iconv-lite';
import type { Encoding } from './encoding.js';

// Node's own decoder is not used, because it departs from the WHATWG Encoding Standard.

/** The standard's name for a label, if a file in that encoding can be read from any line. */
export function standardName(label: string): string | undefined {
  const name = normalizeEncoding(label);
  return name === null || name === 'replacement' || name === 'iso-2022-jp' ? undefined : name;
}

/**
 * One of the standard's encodings other than UTF-8 and UTF-16. The standard gives one table to
 * several labels, and reads `latin1` as Windows-1252. Text is read by that table, as ripgrep reads
 * it. It is written by the label's own, so that no `€` gets into ISO 8859-1, unless the file already
 * has bytes that the two read differently, such as a Thai `•` under `tis-620`.
 */
export function legacyEncoding(name: string, label: string, spelling: string): Encoding {
  const shared = { name, label, newline: Buffer.from('\n'), growth: 3 };
  const standard = { ...shared, ...standardTable(name) };
  const codec = [spelling, name].find((known) => iconv.encodingExists(known));
  if (codec === undefined) return standard;

  const own = { ...shared, ...ownTable(codec) };
  return {
    ...own,
    decode: (bytes) => standard.decode(bytes) ?? own.decode(bytes),
    narrowedTo(bytes) {
      const text = standard.decode(bytes);
      return text === undefined || text === own.decode(bytes) ? own : standard;
    },
  };
}

type Table = Pick<Encoding, 'decode' | 'encode'>;

const ownTable = (codec: string): Table => ({
  decode(bytes) {
    const text = iconv.decode(bytes, codec);
    return text.includes('\uFFFD') ? undefined : text;
  },
  encode(text) {
    const bytes = iconv.encode(text, codec);
    return iconv.decode(bytes, codec) === text ? bytes : undefined;
  },
});

function standardTable(name: string): Table {
  const decoder = new TextDecoder(name, { fatal: true });
  const encoder = encoderOf(name);
  const decode = (bytes: Buffer): string | undefined => unlessInvalid(() => decoder.decode(bytes));
  return {
    decode,
    encode(text) {
      const bytes = unlessInvalid(() => Buffer.from(encoder(text)));
      return bytes && decode(bytes) === text ? bytes : undefined;
    },
  };
}

function encoderOf(name: string): (text: string) => Uint8Array {
  // The standard reads more of these two than it writes, and an edit must write back all it read.
  if (name === 'big5' || name === 'euc-jp') return (text) => iconv.encode(text, name);
  return MULTI_BYTE.has(name) ? createMultibyteEncoder(name) : createSinglebyteEncoder(name);
}

const MULTI_BYTE = new Set(['gbk', 'gb18030', 'shift_jis', 'euc-kr']);

function unlessInvalid<T>(convert: () => T): T | undefined {
  try {
    return convert();
  } catch {
    return undefined;
  }
}
