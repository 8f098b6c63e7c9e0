import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { changeKind, undoCoverage } from '../../contract/changes.js';
import { filterRules } from '../../contract/filters.js';
import { readFolderId } from '../../leases/folder-id.js';
import type { Database } from '../../persistence/driver.js';
import { createSql, json, type Sql } from '../../persistence/sql.js';
import type { Folder } from '../../settings/settings.js';
import { type Snapshot, snapshotSchema } from '../tree.js';
import type { Objects } from './objects.js';

const paths = z.array(z.string()).readonly();

const changeSchema = z.object({
  id: z.string(),
  kind: changeKind,
  /** Of an undo or a redo: the change that it works on, with which it stays and goes. */
  parentId: z.string().optional(),
  taskId: z.string().optional(),
  /** The tool that made a write. */
  label: z.string().optional(),
  root: z.string(),
  alias: z.string(),
  folderId: z.string().nullable(),
  /** Later than that of every earlier change, even if the clock has been set back. */
  madeAt: z.number(),
  usedAt: z.number(),
  /** A pinned change is safe from age and from the size limit. */
  isPinned: z.boolean().default(false),
  isFinished: z.boolean().default(true),
  /** The folder's next snapshot may build on this change's. */
  isBaseline: z.boolean().optional(),
  before: snapshotSchema.optional(),
  after: snapshotSchema.optional(),
  /** Why a snapshot is missing. */
  failure: z.string().optional(),
  /** Its maker was killed, and `after` was taken at the next start. */
  isLate: z.boolean().optional(),
  /** What a write that is under way may change, and under which rules it was begun. */
  scope: z
    .object({
      only: paths,
      isShallow: z.boolean().optional(),
      moved: paths,
      reservedPaths: paths,
      filters: filterRules,
    })
    .optional(),
  coverage: undoCoverage.optional(),
});

/** A folder, its state before and after, and who made the difference. */
export type Change = z.infer<typeof changeSchema>;

export type Maker = Pick<Change, 'kind'> &
  Partial<Pick<Change, 'id' | 'taskId' | 'parentId' | 'label'>>;

export const createChangeId = (): string => `chg_${randomBytes(8).toString('hex')}`;

const row = z.object({ record: json(changeSchema) }).transform(({ record }) => record);

/** The records of the history. They are all that keeps an object in the store. */
export class Changes {
  readonly #database: Database;
  readonly #objects: Objects;
  readonly #sql: Sql;

  constructor(database: Database, objects: Objects) {
    this.#database = database;
    this.#objects = objects;
    this.#sql = createSql(database);
  }

  get(id: string): Change | undefined {
    return this.#where('id = :id', { id })[0];
  }

  /** Without undos and redos. Like every list here, it has the oldest first. */
  ofTask(taskId: string): Change[] {
    return this.#where('task_id = :taskId AND parent_id IS NULL', { taskId });
  }

  undosOf(id: string): Change[] {
    return this.#where('parent_id = :id', { id });
  }

  unfinished(): Change[] {
    return this.#where("NOT record ->> 'isFinished'");
  }

  all(): Change[] {
    return this.#where('TRUE');
  }

  latestBefore(time: number): Change | undefined {
    return this.#latest('made_at < :time', { time });
  }

  hasWriteUnusedSince(time: number): boolean {
    const unused = "made_at < :time AND record ->> 'usedAt' < :time AND NOT record ->> 'isPinned'";
    return Boolean(this.#latest(`${unused} AND task_id IS NULL AND parent_id IS NULL`, { time }));
  }

  baselineOf(root: string): Snapshot | undefined {
    const latest = this.#latest("record ->> 'isBaseline' AND record ->> 'root' = :root", { root });
    return latest?.after ?? latest?.before;
  }

  add(folder: Pick<Folder, 'root' | 'alias'>, maker: Maker, state: Partial<Change>): Change {
    const { root, alias } = folder;
    const place = { root, alias, folderId: readFolderId(root) };
    return this.#commit(() => {
      const usedAt = Date.now();
      const madeAt = Math.max(state.madeAt ?? usedAt, (this.#latest('TRUE')?.madeAt ?? 0) + 1);
      const id = maker.id ?? createChangeId();
      const change = changeSchema.parse({ ...place, ...maker, ...state, id, madeAt, usedAt });
      this.#sql.run('INSERT INTO changes VALUES (:record)', { record: JSON.stringify(change) });
      return change;
    });
  }

  /** Like any use, it starts the change's retention time again. */
  update(id: string, state: Partial<Change> = {}): void {
    this.#commit(() => {
      const record = JSON.stringify({ ...this.get(id), ...state, usedAt: Date.now() });
      this.#sql.run('UPDATE changes SET record = :record WHERE id = :id', { id, record });
    });
  }

  pin(id: string, isPinned: boolean): void {
    this.update(id, { isPinned });
  }

  /** With its undos and redos. The next sweep frees the room. */
  remove(ids: readonly string[]): void {
    const source = 'DELETE FROM changes WHERE id = :id OR parent_id = :id';
    this.#commit(() => ids.forEach((id) => this.#sql.run(source, { id })));
  }

  /** What `write` stores, and all that was stored before it, survives a power cut. */
  onDisk<T>(write: () => T): T {
    // One sync of the write-ahead log covers the objects too.
    this.#objects.flush();
    this.#database.pragma('synchronous = FULL');
    try {
      return this.#commit(write);
    } finally {
      this.#database.pragma('synchronous = NORMAL');
    }
  }

  #commit<T>(write: () => T): T {
    this.#objects.flush();
    return this.#database.transaction(write).immediate();
  }

  #where(condition: string, bindings: Record<string, string> = {}): Change[] {
    const source = `SELECT record FROM changes WHERE ${condition} ORDER BY made_at`;
    return [...this.#sql.iterate(row, source, bindings)];
  }

  #latest(condition: string, bindings: Record<string, string | number> = {}): Change | undefined {
    const source = `SELECT record FROM changes WHERE ${condition} ORDER BY made_at DESC LIMIT 1`;
    return this.#sql.get(row, source, bindings);
  }
}
