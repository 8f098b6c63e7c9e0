import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { type Objects, readIfPresent } from './objects.js';
import { objectHash } from './tree.js';

const snapshot = z.object({ tree: objectHash, startedAt: z.number() });
export type Snapshot = z.infer<typeof snapshot>;

const snapshotAttempt = z.union([snapshot, z.object({ failure: z.string() })]);
export type SnapshotAttempt = z.infer<typeof snapshotAttempt>;

const taskRecord = z.object({
  root: z.string(),
  before: snapshotAttempt,
  after: snapshotAttempt.optional(),
  recovered: z.boolean().optional(),
  agentGoneAt: z.number().optional(),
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

  delete(taskId: string): void {
    this.#unsaved.delete(taskId);
    rmSync(this.#pathOf(taskId), { force: true });
  }

  /** Every snapshot that some task has, with the folder that it shows. */
  snapshots(): (Snapshot & { root: string })[] {
    const names = existsSync(this.dir) ? readdirSync(this.dir) : [];
    const saved = names.flatMap((name) => readRecord(join(this.dir, name)) ?? []);
    return [...saved, ...this.#unsaved.values()].flatMap(({ root, before, after }) =>
      [before, after].filter(isSnapshot).map((taken) => ({ ...taken, root })),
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
