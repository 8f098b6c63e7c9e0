// Making a file costs far more than filling it, so many small contents are kept in one: a pack.
// A pack is a count, then a SHA-256 and a length for each content, then the contents themselves.
import { randomUUID } from 'node:crypto';
import {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  writeFileSync,
  writevSync,
} from 'node:fs';
import { join } from 'node:path';
import { systemCodeOf } from '../../contract/errors.js';
import { flushPaths } from '../../linux/flush.js';

interface Place {
  readonly path: string;
  readonly offset: number;
  readonly length: number;
}

const COUNT_BYTES = 4;
const HASH_BYTES = 32;
const ENTRY_BYTES = HASH_BYTES + 4;

/** The packs in one folder. It does not check a content against its hash: `Objects` does. */
export class Packs {
  readonly dir: string;
  #known: Map<string, Place> | undefined;

  constructor(dir: string) {
    this.dir = dir;
  }

  /** The pack that holds a content, if any does. */
  pathOf(hash: string): string | undefined {
    return this.#places().get(hash)?.path;
  }

  get(hash: string): Buffer | undefined {
    const place = this.#places().get(hash);
    return place && withOpen(place.path, (fd) => readAt(fd, place.offset, place.length));
  }

  /** Writes a new pack, and gives its path. One that a kill leaves short counts as empty. */
  add(contents: ReadonlyMap<string, Buffer>): string {
    const head = Buffer.alloc(COUNT_BYTES + contents.size * ENTRY_BYTES);
    let at = head.writeUInt32LE(contents.size);
    for (const [hash, bytes] of contents) {
      at = head.writeUInt32LE(bytes.length, at + head.write(hash, at, 'hex'));
    }
    const places = this.#places();
    // Where two packs have a content, the newer one counts, since the older may be damaged.
    const path = join(this.dir, `${Date.now()}-${randomUUID()}`);
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    writeAll(path, [head, ...contents.values()]);
    let offset = head.length;
    for (const [hash, { length }] of contents) {
      places.set(hash, { path, offset, length });
      offset += length;
    }
    return path;
  }

  /** Forgets a damaged content, so that it is stored again. If its pack is not whole, all in it. */
  distrust(hash: string): void {
    const path = this.pathOf(hash);
    if (path === undefined) return;
    const isWhole = readPlaces(path).length > 0;
    for (const [other, place] of this.#places()) {
      if (other === hash || (!isWhole && place.path === path)) this.#places().delete(other);
    }
  }

  /** Makes it look at the disk again, after something else may have changed that. */
  reload(): void {
    this.#known = undefined;
  }

  list(): string[] {
    return (unlessMissing(() => readdirSync(this.dir)) ?? [])
      .sort()
      .map((name) => join(this.dir, name));
  }

  /** Replaces a pack with one that has only the wanted contents, unless it has no others. */
  async shrink(path: string, isWanted: (hash: string) => boolean): Promise<void> {
    const hashes = readPlaces(path).map(([hash]) => hash);
    const own = hashes.filter((hash) => this.pathOf(hash) === path);
    const wanted = own.filter(isWanted);
    if (wanted.length > 0 && wanted.length === hashes.length) return;
    const kept = new Map(wanted.map((hash) => [hash, this.get(hash) ?? Buffer.alloc(0)]));
    const smaller = kept.size > 0 ? this.add(kept) : undefined;
    for (const hash of own) if (!kept.has(hash)) this.#places().delete(hash);
    // The old pack may hold the only copy of something, so the new one reaches the disk first.
    if (smaller) await flushPaths([smaller, this.dir]);
    rmSync(path, { force: true });
  }

  #places(): Map<string, Place> {
    this.#known ??= new Map(this.list().flatMap(readPlaces));
    return this.#known;
  }
}

function readPlaces(path: string): [string, Place][] {
  const read = (fd: number): [string, Place][] => {
    const { size } = fstatSync(fd);
    const count = size < COUNT_BYTES ? 0 : readAt(fd, 0, COUNT_BYTES).readUInt32LE();
    let offset = COUNT_BYTES + count * ENTRY_BYTES;
    if (offset > size) return [];
    const head = readAt(fd, 0, offset);
    const places: [string, Place][] = [];
    for (let at = COUNT_BYTES; at < head.length; at += ENTRY_BYTES) {
      const length = head.readUInt32LE(at + HASH_BYTES);
      places.push([head.toString('hex', at, at + HASH_BYTES), { path, offset, length }]);
      offset += length;
    }
    return offset === size ? places : [];
  };
  return withOpen(path, read) ?? [];
}

function writeAll(path: string, parts: readonly Buffer[]): void {
  const fd = openSync(path, 'wx', 0o600);
  try {
    const written = writevSync(fd, parts);
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    // A full disk cuts the first write short, and only the next one fails.
    if (written < length) writeFileSync(fd, Buffer.concat(parts).subarray(written));
  } finally {
    closeSync(fd);
  }
}

function withOpen<T>(path: string, read: (fd: number) => T): T | undefined {
  const fd = unlessMissing(() => openSync(path, 'r'));
  if (fd === undefined) return undefined;
  try {
    return read(fd);
  } finally {
    closeSync(fd);
  }
}

function readAt(fd: number, offset: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  return bytes.subarray(0, readSync(fd, bytes, 0, length, offset));
}

export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}
