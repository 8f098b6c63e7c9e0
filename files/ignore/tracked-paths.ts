import { constants } from 'node:buffer';
import { hash } from 'node:crypto';
import { type ByteString, readIfPresent } from './bytes.js';

/**
 * The paths in a repository's index, read as gitformat-index(5) describes. Asking git would need
 * it to be installed, and it runs programs that the repository's config names.
 */
export class TrackedPaths {
  readonly #lists: readonly ByteString[][];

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

/** The first of the sorted paths that does not sort before `path`, or `''`. */
function firstFrom(paths: readonly ByteString[], path: ByteString): ByteString {
  let low = 0;
  for (let high = paths.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((paths[middle] ?? '') < path) low = middle + 1;
    else high = middle;
  }
  return paths[low] ?? '';
}

export const MAX_INDEX_BYTES = constants.MAX_STRING_LENGTH;
const HEADER_BYTES = 12;
const STATUS_BYTES = 40;
const MODE_AT = 24;
const HAS_MORE_FLAGS = 0x4000;

function readLists(gitDir: ByteString, hashBytes: number): ByteString[][] {
  const own = readIndex(`${gitDir}/index`, hashBytes);
  if (!own?.link) return [own?.paths ?? []];

  // A split index holds only the changes to a shared one.
  const name = `sharedindex.${own.link.toString('hex', 0, hashBytes)}`;
  const shared = readIndex(`${gitDir}/${name}`, hashBytes)?.paths ?? [];
  const deleted = setBits(own.link.subarray(hashBytes), shared.length);
  return [own.paths, shared.filter((_, at) => !deleted[at])];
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

interface Index {
  readonly paths: ByteString[];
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
  const isVersion4 = file.readUInt32BE(4) === 4;
  // A slice of one string shares its memory, so a path costs no copy.
  const text = file.toString('latin1');
  const paths: ByteString[] = [];

  let [at, bytes] = [HEADER_BYTES, 0];
  for (let left = file.readUInt32BE(8); left > 0; left--) {
    onEntry?.(at);
    const flagsAt = at + STATUS_BYTES + hashBytes;
    let nameAt = flagsAt + (file.readUInt16BE(flagsAt) & HAS_MORE_FLAGS ? 4 : 2);
    // Version 4 stores a name as how much to cut from the name before it, and what to append.
    let cut = -1;
    for (let byte = isVersion4 ? 0x80 : 0; byte & 0x80; cut = (cut + 1) * 0x80 + (byte & 0x7f))
      byte = file.readUInt8(nameAt++);
    const kept = isVersion4 ? (paths.at(-1) ?? '').slice(0, -cut || undefined) : '';
    const end = text.indexOf('\0', nameAt);
    bytes += kept.length + end - nameAt;
    if (end === -1 || bytes > MAX_INDEX_BYTES) throw new RangeError('The index is damaged.');
    paths.push(kept + text.slice(nameAt, end));
    // Before version 4, one to eight NULs pad an entry to a multiple of eight bytes.
    at = isVersion4 ? end + 1 : at + ((end - at + 8) & ~7);
  }
  return { paths, link: findExtension(file.subarray(at, -hashBytes), 'link'), end: at };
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
