import { createHash, randomUUID } from 'node:crypto';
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
import { systemCodeOf } from '../../contract/errors.js';
import { flushPaths } from '../../linux/flush.js';
import { DamagedStore } from './failures.js';
import { type Tree, tree } from './tree.js';

/** Bytes, or for a large file the chunks of them. */
export type Content = Buffer | AsyncIterable<Buffer>;

/** Larger content is never held in memory whole. */
export const MAX_BUFFER_BYTES = 2 ** 24;

/** A folder of contents, each in a file named by its SHA-256. */
export class Objects {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  put(bytes: Buffer): string {
    const hash = hashOf(bytes);
    // A kill or a power cut can leave an object short. Then it is written again here.
    if (this.#sizeOf(hash) !== bytes.length) writeFileSync(this.#pathOf(hash), bytes, PRIVATE);
    return hash;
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
    return this.#sizeOf(hash) !== undefined;
  }

  /** Throws `DamagedStore` rather than return other bytes than were put. */
  get(hash: string): Buffer {
    const bytes = readIfPresent(this.#pathOf(hash));
    if (bytes && hashOf(bytes) === hash) return bytes;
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
    return flushPaths([...new Set(hashes)].map((hash) => this.#pathOf(hash)).concat(this.dir));
  }

  freeBytes(): number {
    const { bavail, bsize } = statfsSync(this.dir);
    return bavail * bsize;
  }

  remove(name: string): void {
    rmSync(this.#pathOf(name), { force: true });
  }

  /** A kill leaves `path` old or new, never part written. Being synchronous, one draft will do. */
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

export const hashOf = (content: Buffer | string): string =>
  createHash('sha256').update(content).digest('hex');

export async function hashOfContent(content: Content): Promise<string> {
  if (Buffer.isBuffer(content)) return hashOf(content);
  const hash = createHash('sha256');
  for await (const chunk of content) hash.update(chunk);
  return hash.digest('hex');
}

export function readIfPresent(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}
