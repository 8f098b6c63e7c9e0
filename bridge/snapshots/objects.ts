import { createHash } from 'node:crypto';
import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { systemCodeOf } from '../../contract/errors.js';
import { DamagedStore } from './failures.js';
import { type Tree, tree } from './tree.js';

/** A folder of contents, each in a file named by its SHA-256. */
export class Objects {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  put(bytes: Buffer): string {
    const hash = hashOf(bytes);
    // Objects are not synced, so a power cut can leave one short.
    if (this.#sizeOf(hash) !== bytes.length) this.writeWhole(join(this.dir, hash), bytes);
    return hash;
  }

  putTree(value: Tree): string {
    return this.put(Buffer.from(JSON.stringify(value)));
  }

  has(hash: string): boolean {
    return this.#sizeOf(hash) !== undefined;
  }

  /** Throws `DamagedStore` rather than return other bytes than were put. */
  get(hash: string): Buffer {
    const bytes = readIfPresent(join(this.dir, hash));
    if (bytes && hashOf(bytes) === hash) return bytes;
    this.remove(hash);
    throw new DamagedStore(`object ${hash} is missing or damaged`);
  }

  getTree(hash: string): Tree {
    return tree.parse(JSON.parse(this.get(hash).toString()));
  }

  remove(name: string): void {
    rmSync(join(this.dir, name), { force: true });
  }

  /** A kill leaves `path` old or new, never part written. Being synchronous, one draft will do. */
  writeWhole(path: string, content: Buffer | string): void {
    const draft = join(this.dir, 'draft');
    writeFileSync(draft, content, { mode: 0o600 });
    renameSync(draft, path);
  }

  #sizeOf(hash: string): number | undefined {
    return statSync(join(this.dir, hash), { throwIfNoEntry: false })?.size;
  }
}

export const hashOf = (content: Buffer | string): string =>
  createHash('sha256').update(content).digest('hex');

export function readIfPresent(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}
