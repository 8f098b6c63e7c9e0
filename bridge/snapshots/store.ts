import { dirname, join } from 'node:path';
import { ServerFsError } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import { ensurePrivateDir } from '../../linux/private-dir.js';

import { type Baseline, Baselines } from './baselines.js';
import { type SnapshotOptions, takeSnapshot } from './capture/take-snapshot.js';
import type { SnapshotPair } from './compare.js';
import { ABORTED, causeOf, DamagedStore, SnapshotRefused, storeFailure } from './failures.js';
import type { SnapshotLimits } from './limits.js';
import { Objects } from './objects.js';
import { Recent } from './recent.js';
import { Records, type Snapshot, type SnapshotAttempt } from './records.js';
import type { TaskFolder } from './snapshots.js';
import { sweep } from './sweep.js';
import { findTaskChanges, type TaskChanges } from './task-changes.js';
import type { Tree } from './tree.js';

/** A format that a later version could misread gets a new folder. New fields do not. */
const FORMAT = 'v1';

export interface TakeOptions extends Partial<Pick<SnapshotOptions, 'taskPath' | 'stored'>> {
  readonly first?: Snapshot;
}

/** The snapshots in one state folder, which one process owns. It touches no disk until used. */
export class Store {
  readonly objects: Objects;
  readonly records: Records;
  readonly limits: SnapshotLimits;
  readonly log: Log;
  readonly #baselines: Baselines;
  readonly #changes = new Recent<TaskChanges>();
  readonly #users = new Set<Promise<unknown>>();
  /** The trees of the last snapshot and of its baseline, which are about to be compared. */
  #treesAtHand: readonly (Baseline | undefined)[] = [];
  #usesBegun = 0;

  constructor(stateDir: string, limits: SnapshotLimits, log: Log) {
    const dir = join(stateDir, 'snapshots', FORMAT);
    this.objects = new Objects(join(dir, 'objects'));
    this.records = new Records(join(dir, 'tasks'), this.objects);
    this.#baselines = new Baselines(this.objects, this.records);
    this.limits = limits;
    this.log = log;
  }

  /**
   * Describes a folder, or says why it cannot. With `first`, the snapshot covers what that one does.
   * Call it inside `use`, and put the result in a record before that ends.
   */
  async take(
    folder: TaskFolder,
    signal: AbortSignal,
    { first, taskPath, stored }: TakeOptions = {},
  ): Promise<SnapshotAttempt> {
    const { objects, limits } = this;
    const baselines = this.#baselines;
    try {
      if (folder.isAtRoot?.() === false)
        throw new SnapshotRefused('the workdir was moved or replaced');
      this.prepare();
      // A folder that has just been made has no earlier snapshot to look for.
      const latest = (): Baseline | undefined => (stored ? undefined : baselines.get(folder));
      const baseline = first ? baselines.from(folder.root, first) : latest();
      const epoch = baselines.epochOf(folder);
      const isSecond = first !== undefined;
      const taken = await takeSnapshot(folder, {
        objects,
        limits,
        epoch,
        baseline,
        isSecond,
        taskPath,
        stored,
        signal,
      });
      baselines.set(folder.root, taken);
      this.#treesAtHand = isSecond ? [taken, baseline] : [];
      return taken.snapshot;
    } catch (error) {
      if (error instanceof DamagedStore) baselines.distrust();
      const failure = signal.aborted ? ABORTED : causeOf(error);
      this.log.warn('snapshot_failed', { workdir: folder.alias, cause: failure });
      return { failure };
    }
  }

  prepare(): void {
    for (const dir of [dirname(this.objects.dir), this.objects.dir, this.records.dir]) {
      ensurePrivateDir(dir, 'STATE_UNUSABLE');
    }
  }

  /** Frees the memory that speeds up the next snapshot of a folder. */
  dropBaseline(root: string): void {
    this.#baselines.drop(root);
  }

  changesOf(pair: SnapshotPair): Promise<TaskChanges> {
    const atHand = this.#treesAtHand;
    this.#treesAtHand = [];
    const getTree = (hash: string): Tree =>
      atHand.find((each) => each?.trees.has(hash))?.trees.get(hash) ?? this.objects.getTree(hash);
    return this.#changes.get(keyOf(pair), () => findTaskChanges(this.objects, getTree, pair));
  }

  /** No object is swept while `work` runs. */
  async use<T>(work: () => Promise<T>): Promise<T> {
    this.#usesBegun += 1;
    const user = work();
    this.#users.add(user);
    try {
      return await user;
    } catch (error) {
      if (error instanceof DamagedStore) this.#baselines.distrust();
      throw error;
    } finally {
      this.#users.delete(user);
    }
  }

  /** As `use`, with a failure of the store worded for the caller. */
  async read<T>(taskId: string, work: () => Promise<T>): Promise<T> {
    try {
      return await this.use(work);
    } catch (error) {
      if (error instanceof ServerFsError) throw error;
      this.log.warn('snapshot_unreadable', { task_id: taskId, cause: causeOf(error) });
      throw storeFailure(error);
    }
  }

  /** The records go at once. Their objects go as soon as nothing else is using the store. */
  async forget(taskIds: readonly string[]): Promise<void> {
    for (const taskId of taskIds) this.records.delete(taskId);
    for (let isDone = taskIds.length === 0; !isDone; ) {
      while (this.#users.size > 0) await Promise.allSettled(this.#users);
      const usesBegun = this.#usesBegun;
      this.#baselines.dropUnrecorded();
      this.#changes.clear();
      isDone = await sweep(this.objects, this.records, () => this.#usesBegun !== usesBegun);
    }
  }
}

export const keyOf = ({ before, after, recovered, agentGoneAt }: SnapshotPair): string =>
  [before.tree, before.startedAt, after.tree, after.startedAt, recovered, agentGoneAt].join();
