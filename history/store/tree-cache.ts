import type { Tree } from '../tree.js';

const MAX_ENTRIES = 400_000;
const SAVES_PER_GENERATION = 100;

/**
 * Parsed trees by their hash. Each change outdates a few, so one that goes unused for a whole
 * generation is dropped, and the cache stays near the size of the folders in use.
 */
export class TreeCache {
  #recent = new Map<string, Tree>();
  #older = new Map<string, Tree>();
  #entries = { recent: 0, older: 0 };
  #saves = 0;

  get(hash: string): Tree | undefined {
    const tree = this.#recent.get(hash) ?? this.#older.get(hash);
    if (tree) this.set(hash, tree);
    return tree;
  }

  set(hash: string, tree: Tree): void {
    if (this.#recent.has(hash)) return;
    if (this.#older.delete(hash)) this.#entries.older -= tree.size + 1;
    if (this.#entries.recent + this.#entries.older + tree.size >= MAX_ENTRIES) this.clear();
    this.#entries.recent += tree.size + 1;
    this.#recent.set(hash, tree);
  }

  noteSave(): void {
    if (++this.#saves % SAVES_PER_GENERATION !== 0) return;
    this.#older = this.#recent;
    this.#recent = new Map();
    this.#entries = { recent: 0, older: this.#entries.recent };
  }

  clear(): void {
    this.#recent.clear();
    this.#older.clear();
    this.#entries = { recent: 0, older: 0 };
  }
}
