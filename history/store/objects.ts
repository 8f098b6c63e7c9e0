import { createHash, hash as digest, randomUUID } from 'node:crypto';
import {
  createReadStream,
  linkSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { basename } from 'node:path';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { z } from 'zod';
import type { SystemPath } from '../../linux/names.js';
import { flushFolder, writeWhole, writeWholeSync } from '../../linux/write-whole.js';
import type { Database } from '../../persistence/driver.js';
import { HistoryFailure } from '../failures.js';
import { type Entry, entrySchema, identityOf, type Tree, type Trees } from '../tree.js';
import { TreeCache } from './tree-cache.js';

/** Bytes, or for a large file the chunks of them. */
export type Content = Buffer | AsyncIterable<Buffer>;

/** Larger content is a file of its own, and is never held in memory whole. */
export const MAX_SMALL_BYTES = 2 ** 21;

const BATCH_BYTES = 2 ** 22;

const storedTree = z.array(z.tuple([z.string(), entrySchema]));

/** Contents and trees by their SHA-256. Small ones are written in batches: see `flush`. */
export class Objects implements Trees {
  readonly #database: Database;
  readonly #dir: string;
  readonly #onDamage: () => void;
  readonly #statements;
  readonly #batch = new Map<string, Buffer>();
  #batchBytes = 0;
  readonly #trees = new TreeCache();

  constructor(database: Database, dir: string, onDamage: () => void) {
    this.#database = database;
    this.#dir = dir;
    this.#onDamage = onDamage;
    const column = <Value>(sql: string) => database.prepare<unknown[], Value>(sql).pluck();
    this.#statements = {
      add: database.prepare('INSERT OR IGNORE INTO objects VALUES (?, ?, ?)'),
      remove: database.prepare('DELETE FROM objects WHERE hash = ?'),
      has: column<1>('SELECT 1 FROM objects WHERE hash = ?'),
      bytes: column<Buffer | null>('SELECT bytes FROM objects WHERE hash = ?'),
      all: column<string>('SELECT hash FROM objects'),
      total: column<number>(`SELECT (SELECT total(size) FROM objects WHERE bytes IS NULL)
        + page_count * page_size FROM pragma_page_count, pragma_page_size`),
    };
  }

  put(bytes: Buffer): string {
    const hash = hashOf(bytes);
    if (bytes.length <= MAX_SMALL_BYTES) {
      this.#batch.set(hash, bytes);
      this.#batchBytes += bytes.length;
      if (this.#batchBytes > BATCH_BYTES) this.flush();
    } else if (!this.has(hash)) {
      writeWholeSync(this.#pathOf(hash), bytes, { flush: 'name' });
      this.#statements.add.run(hash, bytes.length, null);
    }
    return hash;
  }

  async putContent(content: Content): Promise<{ hash: string; size: number }> {
    if (Buffer.isBuffer(content)) return { hash: this.put(content), size: content.length };
    const seen = createHash('sha256');
    const unnamed = this.#pathOf(randomUUID());
    const size = Number((await writeWhole(unnamed, feeding(seen, content))).size);
    const hash = seen.digest('hex');
    renameSync(unnamed, this.#pathOf(hash));
    flushFolder(this.#dir);
    this.#statements.add.run(hash, size, null);
    return { hash, size };
  }

  /**
   * Keeps a file that is never written again by a hard link, without reading it. Gives nothing
   * where no link can be made, as across two file systems.
   */
  link(source: SystemPath, entry: Entry): string | undefined {
    const hash = `${LINKED}${hashOf(`${identityOf(entry)} ${entry.size}`)}`;
    if (this.has(hash)) return hash;
    const path = this.#pathOf(hash);
    try {
      rmSync(path, { force: true });
      linkSync(source, path);
    } catch {
      return undefined;
    }
    // Something else may have taken the name since it was listed. The next sweep removes that.
    const made = lstatSync(path);
    if (!made.isFile() || made.size !== entry.size) return undefined;
    this.#statements.add.run(hash, 0, null);
    return hash;
  }

  /** Takes in a file of the state folder that is named by its hash. A large one is not read. */
  adopt(path: string): void {
    const [hash, { size }] = [basename(path), lstatSync(path)];
    if (size <= MAX_SMALL_BYTES) return void this.put(readFileSync(path));
    if (!this.#fileOf(hash)) linkSync(path, this.#pathOf(hash));
    flushFolder(this.#dir);
    this.#statements.add.run(hash, size, null);
  }

  putTree(tree: Tree): string {
    const hash = this.put(Buffer.from(JSON.stringify([...tree])));
    this.#trees.set(hash, tree);
    return hash;
  }

  /** Writes the batch. Saving a change does this first. */
  flush(): void {
    if (this.#batch.size === 0) return;
    this.#database.transaction(() => {
      for (const [hash, bytes] of this.#batch) this.#statements.add.run(hash, bytes.length, bytes);
    })();
    this.#batch.clear();
    this.#batchBytes = 0;
    this.#trees.noteSave();
  }

  has(hash: string): boolean {
    return this.#batch.has(hash) || this.#statements.has.get(hash) !== undefined;
  }

  /** Throws rather than return other bytes than were put. */
  get(hash: string): Buffer {
    const stored = this.#batch.get(hash) ?? this.#statements.bytes.get(hash);
    const bytes = stored ?? (this.#fileOf(hash) && readFileSync(this.#pathOf(hash)));
    if (bytes && (isLinked(hash) || hashOf(bytes) === hash)) return bytes;
    throw this.#damaged(hash);
  }

  /** As `get`, for content of any size. Chunks are checked after the last one. */
  read({ hash = '', size }: Pick<Entry, 'hash' | 'size'>): Content {
    if (isLinked(hash) && this.#fileOf(hash)?.size !== size) throw this.#damaged(hash);
    return size > MAX_SMALL_BYTES ? this.#chunksOf(hash) : this.get(hash);
  }

  /** Rejects if the content is missing or damaged. */
  async verify(entry: Entry): Promise<void> {
    const content = this.read(entry);
    if (!Buffer.isBuffer(content)) await finished(Readable.from(content).resume());
  }

  getTree(hash: string): Tree {
    const cached = this.#trees.get(hash);
    if (cached) return cached;
    const tree = new Map(storedTree.parse(JSON.parse(this.get(hash).toString())));
    this.#trees.set(hash, tree);
    return tree;
  }

  /** A linked file takes no room while the repository has it too. */
  roomTakenBy({ hash = '', size }: Entry): number {
    return isLinked(hash) && this.#fileOf(hash)?.nlink !== 1 ? 0 : size;
  }

  totalBytes(): number {
    return this.#statements.total.get() ?? 0;
  }

  /** The caller must be the only user of the store. */
  removeAllBut(wanted: ReadonlySet<string>): void {
    this.#batch.clear();
    this.#database.transaction(() => {
      for (const hash of this.#statements.all.all()) {
        if (!wanted.has(hash)) this.#statements.remove.run(hash);
      }
    })();
    this.#database.pragma('incremental_vacuum');
    // The rows must be gone for good before their files are.
    this.#database.pragma('wal_checkpoint(TRUNCATE)');
    for (const name of readdirSync(this.#dir)) if (!wanted.has(name)) rmSync(this.#pathOf(name));
    this.#trees.clear();
  }

  async *#chunksOf(hash: string): AsyncIterable<Buffer> {
    if (!this.#fileOf(hash)) throw this.#damaged(hash);
    const seen = createHash('sha256');
    yield* feeding(seen, createReadStream(this.#pathOf(hash), { highWaterMark: MAX_SMALL_BYTES }));
    if (!isLinked(hash) && seen.digest('hex') !== hash) throw this.#damaged(hash);
  }

  /** Forgets the object, so that the next snapshot stores it again. */
  #damaged(hash: string): HistoryFailure {
    this.#statements.remove.run(hash);
    this.#onDamage();
    return new HistoryFailure('files in the history are missing or damaged');
  }

  #fileOf(hash: string) {
    return lstatSync(this.#pathOf(hash), { throwIfNoEntry: false });
  }

  #pathOf(name: string): string {
    return `${this.#dir}/${name}`;
  }
}

const LINKED = 'linked-';

/** Such a name is no hash of the content, which is known only by its size. */
export const isLinked = (hash: string | undefined): boolean => hash?.startsWith(LINKED) ?? false;

export const hashOf = (content: Buffer | string): string => digest('sha256', content);

export async function hashOfContent(content: Content): Promise<string> {
  if (Buffer.isBuffer(content)) return hashOf(content);
  const hash = createHash('sha256');
  for await (const chunk of content) hash.update(chunk);
  return hash.digest('hex');
}

async function* feeding(
  hash: { update(chunk: Buffer): unknown },
  chunks: AsyncIterable<Buffer>,
): AsyncIterable<Buffer> {
  for await (const chunk of chunks) {
    hash.update(chunk);
    yield chunk;
  }
}
