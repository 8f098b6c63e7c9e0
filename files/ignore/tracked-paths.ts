import { hash } from 'node:crypto';
import { type ByteString, readIfPresent } from './bytes.js';

/**
 * The paths in a repository's index, read as gitformat-index(5) describes. Asking git would need
 * it to be installed, and it runs programs that the repository's config names.
 */
export class TrackedPaths {
  readonly #lists: readonly PathList[];

  /** An index that is missing or damaged tracks nothing. */
  constructor(gitDir: ByteString, hashBytes: number) {
    try {
      this.#lists = readLists(gitDir, hashBytes);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.#lists = [];
    }
  }

  /** Whether `path` is tracked or, for a directory, anything below it. */
  has(path: ByteString, isDirectory: boolean): boolean {
    return this.#lists.some(
      (list) =>
        firstFrom(list, path) === path ||
        (isDirectory && firstFrom(list, `${path}/`).startsWith(`${path}/`)),
    );
  }
}

/** Sorted paths, as places in one buffer. A string for each would take ten times as long. */
interface PathList {
  readonly bytes: Buffer;
  readonly starts: Uint32Array;
}

/** The first path that does not sort before `path`, or `''`. */
function firstFrom({ bytes, starts }: PathList, path: ByteString): ByteString {
  const pathAt = (start: number | undefined): ByteString =>
    start === undefined ? '' : bytes.toString('latin1', start, bytes.indexOf(0, start));
  let low = 0;
  for (let high = starts.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (pathAt(starts[middle]) < path) low = middle + 1;
    else high = middle;
  }
  return pathAt(starts[low]);
}

export const MAX_INDEX_BYTES = 2 ** 29;
const HEADER_BYTES = 12;
const STATUS_BYTES = 40;
const MODE_AT = 24;
const HAS_MORE_FLAGS = 0x4000;
const LONG_NAME = 0xfff;

function readLists(gitDir: ByteString, hashBytes: number): PathList[] {
  const own = readIndex(`${gitDir}/index`, hashBytes);
  if (!own?.link) return own ? [own] : [];

  // A split index holds only the changes to a shared one.
  const name = `sharedindex.${own.link.toString('hex', 0, hashBytes)}`;
  const shared = readIndex(`${gitDir}/${name}`, hashBytes);
  if (!shared) return [own];
  const deleted = setBits(own.link.subarray(hashBytes), shared.starts.length);
  return [own, { bytes: shared.bytes, starts: shared.starts.filter((_, at) => !deleted[at]) }];
}

/** An index without the file statuses and caches that git refreshes. A damaged one is given whole. */
export function stagedIn(index: Buffer): Buffer {
  const isSha256 = hash('sha256', index.subarray(0, -32), 'buffer').equals(index.subarray(-32));
  const staged = Buffer.from(index);
  try {
    const parsed = parseIndex(index, isSha256 ? 32 : 20, (at) => {
      staged.fill(0, at, at + MODE_AT).fill(0, at + MODE_AT + 4, at + STATUS_BYTES);
    });
    return parsed && !parsed.link ? staged.subarray(0, parsed.end) : index;
  } catch (error) {
    if (error instanceof RangeError) return index;
    throw error;
  }
}

const readIndex = (path: ByteString, hashBytes: number): Index | undefined =>
  parseIndex(readIfPresent(path, { maxBytes: MAX_INDEX_BYTES }), hashBytes);

interface Index extends PathList {
  readonly link: Buffer | undefined;
  /** Where its entries end. */
  readonly end: number;
}

function parseIndex(
  file: Buffer | undefined,
  hashBytes: number,
  onEntry?: (at: number) => void,
): Index | undefined {
  if (file?.toString('latin1', 0, 4) !== 'DIRC') return undefined;
  const expander = file.readUInt32BE(4) === 4 ? new NameExpander(file) : undefined;
  const starts = new Uint32Array(Math.min(file.readUInt32BE(8), file.length));

  let at = HEADER_BYTES;
  for (let entry = 0; entry < starts.length; entry++) {
    onEntry?.(at);
    const flagsAt = at + STATUS_BYTES + hashBytes;
    const flags = file.readUInt16BE(flagsAt);
    const nameAt = flagsAt + (flags & HAS_MORE_FLAGS ? 4 : 2);
    if (expander) {
      starts[entry] = expander.length;
      at = expander.add(nameAt);
    } else {
      starts[entry] = nameAt;
      const length = flags & LONG_NAME;
      const end = length === LONG_NAME ? file.indexOf(0, nameAt) : nameAt + length;
      // One to eight NULs pad an entry to a multiple of eight bytes.
      at += (end - at + 8) & ~7;
    }
  }
  const link = findExtension(file.subarray(at, -hashBytes), 'link');
  return { bytes: expander?.bytes ?? file, starts, link, end: at };
}

/** Version 4 stores a name as how much to cut from the name before it, and what to append. */
class NameExpander {
  bytes: Buffer;
  length = 0;
  readonly #file: Buffer;
  #lastStart = 0;

  constructor(file: Buffer) {
    this.#file = file;
    this.bytes = Buffer.alloc(file.length);
  }

  /** Appends the name that is stored at `from`, and returns where its entry ends. */
  add(from: number): number {
    let at = from;
    let cut = -1;
    for (let byte = 0x80; byte & 0x80; ) {
      byte = this.#file.readUInt8(at++);
      cut = (cut + 1) * 0x80 + (byte & 0x7f);
    }
    const kept = Math.max(this.length - 1 - cut - this.#lastStart, 0);
    const end = this.#file.indexOf(0, at) + 1;
    const length = this.length + kept + end - at;
    if (end === 0 || length > MAX_INDEX_BYTES) throw new RangeError('The index is damaged.');
    if (length > this.bytes.length) this.bytes = Buffer.concat([this.bytes], 2 * length);
    this.bytes.copyWithin(this.length, this.#lastStart, this.#lastStart + kept);
    this.#file.copy(this.bytes, this.length + kept, at, end);
    this.#lastStart = this.length;
    this.length = length;
    return end;
  }
}

function findExtension(extensions: Buffer, signature: string): Buffer | undefined {
  for (let at = 0; at < extensions.length; ) {
    const end = at + 8 + extensions.readUInt32BE(at + 4);
    if (extensions.toString('latin1', at, at + 4) === signature) {
      return extensions.subarray(at + 8, end);
    }
    at = end;
  }
  return undefined;
}

/** Expands an EWAH bitmap: each marker word gives a run of equal words, then literal words follow. */
function setBits(bitmap: Buffer, count: number): Uint8Array {
  const bits = new Uint8Array(count);
  const end = 8 + 8 * bitmap.readUInt32BE(4);
  let bit = 0;
  for (let at = 8, literals = 0; at < end; at += 8) {
    const word = bitmap.readBigUInt64BE(at);
    if (literals-- > 0) {
      for (let shift = 0n; shift < 64n; shift++) bits[bit++] = Number((word >> shift) & 1n);
    } else {
      const run = 64 * Number((word >> 1n) & 0xffffffffn);
      bits.fill(Number(word & 1n), bit, bit + run);
      bit += run;
      literals = Number(word >> 33n);
    }
  }
  return bits;
}
