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

/** One of the standard's encodings other than UTF-8 and UTF-16. */
export function legacyEncoding(name: string, label: string): Encoding {
  const decoder = new TextDecoder(name, { fatal: true });
  const encoder = encoderOf(name);
  const decode = (bytes: Buffer): string | undefined => unlessInvalid(() => decoder.decode(bytes));
  return {
    name,
    newline: Buffer.from('\n'),
    growth: 3,
    decode,
    fitsLabel: (text) =>
      !iconv.encodingExists(label) || iconv.decode(iconv.encode(text, label), label) === text,
    encode(text) {
      const bytes = unlessInvalid(() => Buffer.from(encoder(text)));
      // Shift JIS, for one, writes `¥` as the byte of a backslash.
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
