import { dirname, join } from 'node:path';
import { ServerFsError } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import { ensurePrivateDir } from '../../linux/private-dir.js';
import type { Folder } from '../../settings/settings.js';
import { Baselines } from './baselines.js';
import { ABORTED, causeOf, DamagedStore, unavailable } from './failures.js';
import type { SnapshotLimits } from './limits.js';
import { Objects } from './objects.js';
import { isSnapshot, Records, type Snapshot, type SnapshotAttempt } from './records.js';
import type { SnapshotMoment } from './snapshots.js';
import { sweep } from './sweep.js';
import { takeSnapshot } from './take-snapshot.js';

/** A new format gets a new folder, so no version ever misreads or sweeps another's. */
const FORMAT = 'v1';

export interface TaskSnapshots {
  readonly before: Snapshot;
  readonly after: Snapshot;
  readonly recovered: boolean;
  readonly agentGoneAt: number | undefined;
}

/** The snapshots in one state folder, which one process owns. It touches no disk until used. */
export class Store {
  readonly objects: Objects;
  readonly #records: Records;
  readonly #baselines: Baselines;
  readonly #limits: SnapshotLimits;
  readonly #log: Log;
  readonly #users = new Set<Promise<unknown>>();
  #usesBegun = 0;

  constructor(stateDir: string, limits: SnapshotLimits, log: Log) {
    const dir = join(stateDir, 'snapshots', FORMAT);
    this.objects = new Objects(join(dir, 'objects'));
    this.#records = new Records(join(dir, 'tasks'), this.objects);
    this.#baselines = new Baselines(this.objects, this.#records);
    this.#limits = limits;
    this.#log = log;
  }

  capture(
    folder: Folder,
    taskId: string,
    moment: SnapshotMoment,
    signal: AbortSignal,
    agentGoneAt?: number,
  ): Promise<void> {
    return this.#holdOffSweeps(async () => {
      const { root } = folder;
      if (moment === 'before') {
        return this.#records.set(taskId, { root, before: await this.#take(folder, signal) });
      }
      const record = this.#records.get(taskId);
      // A Bridge that died just after its own snapshot has left a truer one than we could take.
      if (record?.root !== root || !isSnapshot(record.before) || isSnapshot(record.after)) return;
      const after = await this.#take(folder, signal);
      this.#records.set(taskId, {
        ...record,
        after,
        recovered: moment === 'recovered',
        agentGoneAt,
      });
    });
  }

  /** Lends a task's two snapshots to `use`, or says why it has none. */
  read<T>(taskId: string, use: (snapshots: TaskSnapshots) => Promise<T>): Promise<T> {
    return this.#holdOffSweeps(async () => {
      try {
        return await use(this.#snapshotsOf(taskId));
      } catch (error) {
        if (error instanceof DamagedStore) this.#baselines.distrust();
        if (error instanceof ServerFsError) throw error;
        this.#log.warn('snapshot_unreadable', { task_id: taskId, cause: causeOf(error) });
        throw unavailable(`its snapshots cannot be read, as ${causeOf(error)}`);
      }
    });
  }

  /** The records go at once. Their objects go as soon as nothing else is using the store. */
  async forget(taskIds: readonly string[]): Promise<void> {
    for (const taskId of taskIds) this.#records.delete(taskId);
    for (let isDone = taskIds.length === 0; !isDone; ) {
      while (this.#users.size > 0) await Promise.allSettled(this.#users);
      const usesBegun = this.#usesBegun;
      this.#baselines.dropUnrecorded();
      isDone = await sweep(this.objects, this.#records, () => this.#usesBegun !== usesBegun);
    }
  }

  async #take(folder: Folder, signal: AbortSignal): Promise<SnapshotAttempt> {
    const { objects } = this;
    const startedAt = Date.now();
    try {
      for (const dir of [dirname(objects.dir), objects.dir, this.#records.dir]) {
        ensurePrivateDir(dir, 'STATE_UNUSABLE');
      }
      const baseline = this.#baselines.get(folder.root);
      const options = { objects, baseline, limits: this.#limits, startedAt, signal };
      const taken = await takeSnapshot(folder, options);
      this.#baselines.set(folder.root, taken);
      return { tree: taken.tree, startedAt };
    } catch (error) {
      if (error instanceof DamagedStore) this.#baselines.distrust();
      const failure = signal.aborted ? ABORTED : causeOf(error);
      this.#log.warn('snapshot_failed', { workdir: folder.alias, cause: failure });
      return { failure };
    }
  }

  #snapshotsOf(taskId: string): TaskSnapshots {
    const record = this.#records.get(taskId);
    if (!record)
      throw unavailable('no snapshot of it was kept. Only a Bridge with --extras takes them');
    const { before, after, recovered = false, agentGoneAt } = record;
    if (!isSnapshot(before))
      throw unavailable(`the snapshot before it failed, as ${before.failure}`);
    if (!after) throw unavailable('the Bridge stopped before it could take the snapshot after it');
    if (!isSnapshot(after)) throw unavailable(`the snapshot after it failed, as ${after.failure}`);
    return { before, after, recovered, agentGoneAt };
  }

  async #holdOffSweeps<T>(work: () => Promise<T>): Promise<T> {
    this.#usesBegun += 1;
    const user = work();
    this.#users.add(user);
    try {
      return await user;
    } finally {
      this.#users.delete(user);
    }
  }
}
