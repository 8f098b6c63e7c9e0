import { existsSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { undoCoverage } from '../../contract/changes.js';
import { flushPaths } from '../../linux/flush.js';
import { type Objects, readIfPresent } from './objects.js';
import { objectHash } from './tree.js';

/** The optional fields are absent from the snapshots of earlier releases. */
const snapshot = z.object({
  tree: objectHash,
  /** By the clock of the folder's own file system. Earlier releases used the server's. */
  startedAt: z.number(),
  /** A later snapshot of the same epoch may rely on this one's objects. */
  epoch: z.string().optional(),
  rootMode: z.number().optional(),
  /** How many files and folders a limit or a lack of rights kept out. */
  leftOut: z.number().optional(),
  /** How many folders, other than ignored ones, could change inside without its being noticed. */
  unseen: z.number().optional(),
});
export type Snapshot = z.infer<typeof snapshot>;

const snapshotAttempt = z.union([snapshot, z.object({ failure: z.string() })]);
export type SnapshotAttempt = z.infer<typeof snapshotAttempt>;

/** The latest undo or redo. It is on disk before the first write to the folder. */
const lastMove = z.object({
  direction: z.enum(['undo', 'redo']),
  journal: objectHash,
  isFinished: z.boolean(),
});
export type LastMove = z.infer<typeof lastMove>;

const taskRecord = z.object({
  root: z.string(),
  before: snapshotAttempt,
  after: snapshotAttempt.optional(),
  recovered: z.boolean().optional(),
  agentGoneAt: z.number().optional(),
  /** What the pages of a diff that began while the task was at work are cut from. */
  interim: snapshot.optional(),
  coverage: undoCoverage.optional(),
  /** The two snapshots differ in nothing but plain build output. */
  isUnchanged: z.boolean().optional(),
  /** Of an apply: the copy had more than it could bring. */
  leftSomeOut: z.boolean().optional(),
  lastMove: lastMove.optional(),
});
export type TaskRecord = z.infer<typeof taskRecord>;

/** Which trees belong to which task: one small JSON file a task. */
export class Records {
  readonly dir: string;
  readonly #objects: Objects;
  /** Those that the disk would not take, so that a reply can still say why. */
  readonly #unsaved = new Map<string, TaskRecord>();

  constructor(dir: string, objects: Objects) {
    this.dir = dir;
    this.#objects = objects;
  }

  get(taskId: string): TaskRecord | undefined {
    return this.#unsaved.get(taskId) ?? readRecord(this.#pathOf(taskId));
  }

  set(taskId: string, record: TaskRecord): void {
    this.#unsaved.set(taskId, record);
    this.#objects.writeWhole(this.#pathOf(taskId), JSON.stringify(record));
    this.#unsaved.delete(taskId);
  }

  /** As `set`, but a power cut leaves the old record or the new one. The caller holds the lease. */
  async setOnDisk(taskId: string, record: TaskRecord): Promise<void> {
    const draft = join(this.#objects.dir, `draft-${encodeURIComponent(taskId)}`);
    writeFileSync(draft, JSON.stringify(record), { mode: 0o600 });
    await flushPaths([draft]);
    renameSync(draft, this.#pathOf(taskId));
    this.#unsaved.delete(taskId);
    await flushPaths([this.dir]);
  }

  delete(taskId: string): void {
    this.#unsaved.delete(taskId);
    rmSync(this.#pathOf(taskId), { force: true });
  }

  all(): TaskRecord[] {
    const names = existsSync(this.dir) ? readdirSync(this.dir) : [];
    const saved = names.flatMap((name) => readRecord(join(this.dir, name)) ?? []);
    return [...saved, ...this.#unsaved.values()];
  }

  /** Every snapshot that some task has, with the folder that it shows. */
  snapshots(): (Snapshot & { root: string })[] {
    return this.all().flatMap(({ root, before, after, interim }) =>
      [before, after, interim].filter(isSnapshot).map((taken) => ({ ...taken, root })),
    );
  }

  #pathOf(taskId: string): string {
    return join(this.dir, `${encodeURIComponent(taskId)}.json`);
  }
}

export const isSnapshot = (value: SnapshotAttempt | undefined): value is Snapshot =>
  value !== undefined && 'tree' in value;

/** A record that a power cut has damaged counts as none. */
function readRecord(path: string): TaskRecord | undefined {
  const bytes = readIfPresent(path);
  try {
    return bytes && taskRecord.parse(JSON.parse(bytes.toString()));
  } catch {
    return undefined;
  }
}
