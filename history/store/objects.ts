import { createHash, hash as digest, type Hash, randomUUID } from 'node:crypto';
import {
  createReadStream,
  linkSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { canLease } from '../../linux/file-lease.js';
import type { SystemPath } from '../../linux/names.js';
import { flushFolder, writeWhole } from '../../linux/write-whole.js';
import type { Database } from '../../persistence/driver.js';
import { HistoryFailure } from '../failures.js';
import type { Entry, Tree, Trees } from '../tree.js';
import { decodeTree, encodeTree } from './tree-format.js';

/** Bytes, or for a large file the chunks of them. */
export type Content = Buffer | AsyncIterable<Buffer>;

/** A larger file is never held in memory whole, and is stored as a file of its own. */
export const MAX_SMALL_BYTES = 2 ** 21;

const BATCH_BYTES = 2 ** 23;
/** Each change outdates some of the parsed trees, so all are dropped from time to time. */
const MAX_CACHED = { entries: 400_000, flushes: 200 };

/** Contents and trees by their SHA-256. Bytes are written in batches: see `flush`. */
export class Objects implements Trees {
  readonly #database: Database;
  readonly #dir: string;
  readonly #statements;
  readonly #batch = new Map<string, Buffer>();
  #batchBytes = 0;
  #cache = newCache();

  constructor(database: Database, dir: string) {
    this.#database = database;
    this.#dir = dir;
    const column = <Value>(sql: string) => database.prepare<unknown[], Value>(sql).pluck();
    this.#statements = {
      add: database.prepare('INSERT OR IGNORE INTO objects VALUES (?, ?, ?)'),
      remove: database.prepare('DELETE FROM objects WHERE hash = ?'),
      has: column<1>('SELECT 1 FROM objects WHERE hash = ?'),
      lacking: column<string>(`SELECT value FROM json_each(?)
        WHERE NOT EXISTS (SELECT 1 FROM objects WHERE hash = value)`),
      bytes: column<Buffer | null>('SELECT bytes FROM objects WHERE hash = ?'),
      all: column<string>('SELECT hash FROM objects'),
      total: column<number>(`SELECT (SELECT total(size) FROM objects WHERE bytes IS NULL)
        + page_count * page_size FROM pragma_page_count, pragma_page_size`),
    };
  }

  put(bytes: Buffer): string {
    const hash = hashOf(bytes);
    this.#batch.set(hash, bytes);
    this.#batchBytes += bytes.length;
    if (this.#batchBytes > BATCH_BYTES) this.flush();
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

  /** Keeps a file by a hard link. Gives nothing where none can be made, or none guarded. */
  link(source: SystemPath, contentHash: string, mayReplace: boolean): string | undefined {
    const hash = LINKED + contentHash;
    try {
      if (!canLease(source)) return undefined;
      const kept = this.#fileOf(hash);
      // A new link changes the file's status, so that the next snapshot reads the file again.
      if (!kept || (mayReplace && kept.ino !== lstatSync(source).ino)) {
        rmSync(this.#pathOf(hash), { force: true });
        linkSync(source, this.#pathOf(hash));
      }
    } catch {
      return undefined;
    }
    this.#statements.add.run(hash, 0, null);
    return hash;
  }

  linkedFiles(): string[] {
    return readdirSync(this.#dir).filter(isLinked).map(this.#pathOf);
  }

  putTree(tree: Tree): string {
    const hash = this.put(encodeTree(tree));
    this.#remember(hash, tree);
    return hash;
  }

  /** Writes the batch. Saving a change does this first. */
  flush(): void {
    if (this.#batch.size === 0) return;
    const lacking = new Set(this.#statements.lacking.all(JSON.stringify([...this.#batch.keys()])));
    this.#database.transaction(() => {
      for (const [hash, bytes] of this.#batch)
        if (lacking.has(hash)) this.#statements.add.run(hash, bytes.length, bytes);
    })();
    this.#batch.clear();
    this.#batchBytes = 0;
    if (++this.#cache.flushes > MAX_CACHED.flushes) this.#cache = newCache();
  }

  has(hash: string): boolean {
    return this.#batch.has(hash) || this.#statements.has.get(hash) !== undefined;
  }

  /** Throws rather than return other bytes than were put. */
  get(hash: string): Buffer {
    const stored = this.#batch.get(hash) ?? this.#statements.bytes.get(hash);
    const bytes = stored ?? (this.#fileOf(hash) && readFileSync(this.#pathOf(hash)));
    if (bytes && hash.endsWith(hashOf(bytes))) return bytes;
    throw this.#damaged(hash);
  }

  /** As `get`, for content of any size. Chunks are checked after the last one. */
  read({ hash = '', size }: Pick<Entry, 'hash' | 'size'>): Content {
    return size > MAX_SMALL_BYTES && this.#fileOf(hash) ? this.#chunksOf(hash) : this.get(hash);
  }

  getTree(hash: string): Tree {
    return this.#cache.trees.get(hash) ?? this.#remember(hash, decodeTree(this.get(hash)));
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
    this.#cache = newCache();
  }

  #remember(hash: string, tree: Tree): Tree {
    if (this.#cache.entries > MAX_CACHED.entries) this.#cache = newCache();
    this.#cache.entries += tree.size + 1;
    this.#cache.trees.set(hash, tree);
    return tree;
  }

  async *#chunksOf(hash: string): AsyncIterable<Buffer> {
    const seen = createHash('sha256');
    const chunks = createReadStream(this.#pathOf(hash), { highWaterMark: MAX_SMALL_BYTES });
    yield* feeding(seen, chunks);
    if (!hash.endsWith(seen.digest('hex'))) throw this.#damaged(hash);
  }

  /** Forgets the object. With no baseline, the next snapshot reads every file and stores it again. */
  #damaged(hash: string): HistoryFailure {
    this.#statements.remove.run(hash);
    this.#database.exec("UPDATE changes SET record = json_remove(record, '$.isBaseline')");
    return new HistoryFailure('files in the history are missing or damaged');
  }

  #fileOf(hash: string) {
    const stats = lstatSync(this.#pathOf(hash), { throwIfNoEntry: false });
    return stats?.isFile() ? stats : undefined;
  }

  readonly #pathOf = (name: string): string => `${this.#dir}/${name}`;
}

const newCache = () => ({ trees: new Map<string, Tree>(), entries: 0, flushes: 0 });

/** Stands before the hash of a file that is kept by a hard link, until a task would write in the file. */
const LINKED = 'linked-';

export const isLinked = (hash: string | undefined): boolean => hash?.startsWith(LINKED) ?? false;

export const hashOf = (content: Buffer | string): string => digest('sha256', content);

export async function hashOfContent(content: Content): Promise<string> {
  if (Buffer.isBuffer(content)) return hashOf(content);
  const hash = createHash('sha256');
  for await (const chunk of content) hash.update(chunk);
  return hash.digest('hex');
}

async function* feeding(hash: Hash, chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  for await (const chunk of chunks) {
    hash.update(chunk);
    yield chunk;
  }
}
