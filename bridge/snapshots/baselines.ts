import { uptime } from 'node:os';
import type { Objects } from './objects.js';
import type { Records } from './records.js';
import type { Tree } from './tree.js';

/** An earlier snapshot of a folder. A capture reads only the files whose status differs from it. */
export interface Baseline {
  readonly tree: string;
  /** Those of its trees that are at hand, by hash. */
  readonly trees: ReadonlyMap<string, Tree>;
}

/** The newest snapshot of each folder whose objects can be trusted to be in the store. */
export class Baselines {
  readonly #objects: Objects;
  readonly #records: Records;
  readonly #byRoot = new Map<string, Baseline>();
  // Objects are not synced, so those from before the last boot may not have reached the disk.
  #trustedSince = Date.now() - uptime() * 1000;

  constructor(objects: Objects, records: Records) {
    this.#objects = objects;
    this.#records = records;
  }

  get(root: string): Baseline | undefined {
    const baseline = this.#byRoot.get(root) ?? this.#fromRecords(root);
    if (!baseline || this.#objects.has(baseline.tree)) return baseline;
    this.distrust();
    return undefined;
  }

  set(root: string, baseline: Baseline): void {
    this.#byRoot.set(root, baseline);
  }

  /** The store has lost an object. The next capture reads every file, which puts it back. */
  distrust(): void {
    this.#byRoot.clear();
    this.#trustedSince = Date.now();
  }

  /** Drops those that no task refers to, before a sweep removes their objects. */
  dropUnrecorded(): void {
    const recorded = new Set(this.#records.snapshots().map(({ tree }) => tree));
    for (const [root, { tree }] of this.#byRoot) if (!recorded.has(tree)) this.#byRoot.delete(root);
  }

  #fromRecords(root: string): Baseline | undefined {
    const [newest] = this.#records
      .snapshots()
      .filter((snapshot) => snapshot.root === root && snapshot.startedAt > this.#trustedSince)
      .sort((a, b) => b.startedAt - a.startedAt);
    return newest && { tree: newest.tree, trees: new Map() };
  }
}
