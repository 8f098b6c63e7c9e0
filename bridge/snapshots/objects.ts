import { createHash, hash as digest, randomUUID } from 'node:crypto';
import {
  createReadStream,
  readFileSync,
  renameSync,
  rmSync,
  statfsSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { flushPaths } from '../../linux/flush.js';
import { DamagedStore } from './failures.js';
import { Packs, unlessMissing } from './packs.js';
import { type Tree, tree } from './tree.js';

/** Bytes, or for a large file the chunks of them. */
export type Content = Buffer | AsyncIterable<Buffer>;

/** Larger content is never held in memory whole. */
export const MAX_BUFFER_BYTES = 2 ** 24;

const MAX_PACKED_BYTES = 2 ** 16;
const PACK_BYTES = 2 ** 22;
/** Fewer contents than this are not worth a pack. */
const MIN_PACK_COUNT = 64;

/** Contents by their SHA-256. Each is in a file of that name, or in a pack. */
export class Objects {
  readonly dir: string;
  readonly packs: Packs;
  readonly #batch = new Map<string, Buffer>();
  #batchBytes = 0;
  /** Holds the batch's contents. Using it again for each batch keeps the memory from growing. */
  #room: Buffer | undefined;

  constructor(dir: string) {
    this.dir = dir;
    this.packs = new Packs(join(dir, '../packs'));
  }

  put(bytes: Buffer): string {
    const hash = hashOf(bytes);
    // A kill or a power cut can leave an object short. Then it is written again here.
    if (this.#sizeOf(hash) !== bytes.length) writeFileSync(this.#pathOf(hash), bytes, PRIVATE);
    return hash;
  }

  /** As `put`, for one of many. It is in the store only once `endBatch` has returned. */
  putInBatch(bytes: Buffer): string {
    if (bytes.length > MAX_PACKED_BYTES) return this.put(bytes);
    const hash = hashOf(bytes);
    if (this.#batch.has(hash) || this.packs.pathOf(hash)) return hash;
    if (this.#batchBytes + bytes.length > PACK_BYTES) this.endBatch();
    this.#room ??= Buffer.allocUnsafe(PACK_BYTES);
    const start = this.#batchBytes;
    this.#batchBytes += bytes.copy(this.#room, start);
    this.#batch.set(hash, this.#room.subarray(start, this.#batchBytes));
    return hash;
  }

  /** If it throws, the batch is kept, since another snapshot may have a share in it. */
  endBatch(): void {
    if (this.#batch.size >= MIN_PACK_COUNT) this.packs.add(this.#batch);
    else for (const bytes of this.#batch.values()) this.put(bytes);
    this.#batch.clear();
    this.#batchBytes = 0;
  }

  putJson(value: object): string {
    return this.put(Buffer.from(JSON.stringify(value)));
  }

  async putContent(content: Content): Promise<string> {
    if (Buffer.isBuffer(content)) return this.put(content);
    const draft = this.#pathOf(`draft-${randomUUID()}`);
    try {
      await writeFile(draft, content, PRIVATE);
      const hash = await hashOfContent(createReadStream(draft));
      renameSync(draft, this.#pathOf(hash));
      return hash;
    } finally {
      rmSync(draft, { force: true });
    }
  }

  has(hash: string): boolean {
    return this.#sizeOf(hash) !== undefined || this.packs.pathOf(hash) !== undefined;
  }

  /** Throws `DamagedStore` rather than return other bytes than were put. */
  get(hash: string): Buffer {
    const bytes = readIfPresent(this.#pathOf(hash));
    if (bytes && hashOf(bytes) === hash) return bytes;
    const packed = this.packs.get(hash);
    if (packed && hashOf(packed) === hash) return packed;
    throw this.#damaged(hash);
  }

  /** As `get`, for an object of about `size` bytes. Chunks are checked after the last one. */
  getContent(hash: string, size: number): Content {
    return size > MAX_BUFFER_BYTES ? this.#chunksOf(hash) : this.get(hash);
  }

  getTree(hash: string): Tree {
    return tree.parse(JSON.parse(this.get(hash).toString()));
  }

  /** Waits until these objects would survive a power cut, which is otherwise not promised. */
  flush(hashes: Iterable<string>): Promise<void> {
    const paths = [...hashes].flatMap((hash) => {
      const pack = this.packs.pathOf(hash);
      const isInFile = !pack || this.#sizeOf(hash) !== undefined;
      return [...(pack ? [pack, this.packs.dir] : []), ...(isInFile ? [this.#pathOf(hash)] : [])];
    });
    return flushPaths([...new Set([...paths, this.dir])]);
  }

  freeBytes(): number {
    const { bavail, bsize } = statfsSync(this.dir);
    return bavail * bsize;
  }

  remove(name: string): void {
    rmSync(this.#pathOf(name), { force: true });
  }

  /** A kill leaves `path` old or new, never part written. Calls cannot overlap, so they share one draft. */
  writeWhole(path: string, content: string): void {
    const draft = this.#pathOf('draft');
    writeFileSync(draft, content, PRIVATE);
    renameSync(draft, path);
  }

  async *#chunksOf(hash: string): AsyncIterable<Buffer> {
    if (!this.has(hash)) throw this.#damaged(hash);
    const seen = createHash('sha256');
    for await (const chunk of createReadStream(this.#pathOf(hash)) as AsyncIterable<Buffer>) {
      seen.update(chunk);
      yield chunk;
    }
    if (seen.digest('hex') !== hash) throw this.#damaged(hash);
  }

  #damaged(hash: string): DamagedStore {
    this.remove(hash);
    this.packs.distrust(hash);
    return new DamagedStore(`object ${hash} is missing or damaged`);
  }

  #sizeOf(hash: string): number | undefined {
    return statSync(this.#pathOf(hash), { throwIfNoEntry: false })?.size;
  }

  #pathOf(name: string): string {
    return `${this.dir}/${name}`;
  }
}

const PRIVATE = { mode: 0o600 };

export const hashOf = (content: Buffer | string): string => digest('sha256', content);

export async function hashOfContent(content: Content): Promise<string> {
  if (Buffer.isBuffer(content)) return hashOf(content);
  const hash = createHash('sha256');
  for await (const chunk of content) hash.update(chunk);
  return hash.digest('hex');
}

export const readIfPresent = (path: string): Buffer | undefined =>
  unlessMissing(() => readFileSync(path));
