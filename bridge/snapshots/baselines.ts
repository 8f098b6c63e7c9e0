import { randomUUID } from 'node:crypto';
import { readBootId } from '../../linux/processes.js';
import type { Folder } from '../../settings/settings.js';
import { hashOf, type Objects } from './objects.js';
import type { Records, Snapshot } from './records.js';
import type { Tree } from './tree.js';

/** An earlier snapshot of a folder. A capture reads only the files whose status differs from it. */
export interface Baseline {
  readonly snapshot: Snapshot;
  /** Those of its trees that are at hand, by hash. */
  readonly trees: ReadonlyMap<string, Tree>;
}

/** The latest snapshot of each folder whose objects can be trusted to be in the store. */
export class Baselines {
  readonly #objects: Objects;
  readonly #records: Records;
  readonly #byRoot = new Map<string, Baseline>();
  #lastDamage = '';

  constructor(objects: Objects, records: Records) {
    this.#objects = objects;
    this.#records = records;
  }

  /**
   * Changes whenever earlier snapshots can no longer be built on: when the filters change, when the
   * store loses an object, and at a boot, since objects may not have reached the disk before it.
   */
  epochOf({ filters, reservedPaths }: Folder): string {
    return hashOf(JSON.stringify([readBootId(), this.#lastDamage, filters, reservedPaths]));
  }

  get(folder: Folder): Baseline | undefined {
    const epoch = this.epochOf(folder);
    const held = this.#byRoot.get(folder.root);
    const baseline = held?.snapshot.epoch === epoch ? held : this.#fromRecords(folder.root, epoch);
    if (!baseline || this.#objects.has(baseline.snapshot.tree)) return baseline;
    // Somebody has emptied the store.
    this.#objects.packs.reload();
    this.distrust();
    return undefined;
  }

  /** One particular snapshot as a baseline, whatever its epoch. */
  from(root: string, snapshot: Snapshot): Baseline {
    return { snapshot, trees: this.#byRoot.get(root)?.trees ?? new Map() };
  }

  set(root: string, baseline: Baseline): void {
    this.#byRoot.set(root, baseline);
  }

  drop(root: string): void {
    this.#byRoot.delete(root);
  }

  /** The store has lost an object. The next capture reads every file, which puts it back. */
  distrust(): void {
    this.#byRoot.clear();
    this.#lastDamage = randomUUID();
  }

  /** Drops those that no task refers to, before a sweep removes their objects. */
  dropUnrecorded(): void {
    const recorded = new Set(this.#records.snapshots().map(({ tree }) => tree));
    for (const [root, { snapshot }] of this.#byRoot) {
      if (!recorded.has(snapshot.tree)) this.#byRoot.delete(root);
    }
  }

  #fromRecords(root: string, epoch: string): Baseline | undefined {
    const [snapshot] = this.#records
      .snapshots()
      .filter((each) => each.root === root && each.epoch === epoch)
      .sort((a, b) => b.startedAt - a.startedAt);
    return snapshot && { snapshot, trees: new Map() };
  }
}
