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

const facts = z.object({
  kind: changeKind,
  /** The tool that made a write. */
  label: z.string().optional(),
  alias: z.string(),
  folderId: z.string().nullable(),
  madeAt: z.number(),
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

const flag = z.number().transform(Boolean);

const row = z
  .object({
    id: z.string(),
    parent_id: z.string().nullable(),
    task_id: z.string().nullable(),
    root: z.string(),
    used_at: z.number(),
    is_pinned: flag,
    is_finished: flag,
    facts: json(facts),
  })
  .transform((stored) => ({
    ...stored.facts,
    id: stored.id,
    /** Of an undo or a redo: the change that it works on, with which it stays and goes. */
    parentId: stored.parent_id ?? undefined,
    taskId: stored.task_id ?? undefined,
    root: stored.root,
    usedAt: stored.used_at,
    isPinned: stored.is_pinned,
    isFinished: stored.is_finished,
  }));

/** A folder, its state before and after, and who made the difference. */
export type Change = z.output<typeof row>;

export type Maker = Pick<Change, 'kind'> &
  Partial<Pick<Change, 'id' | 'taskId' | 'parentId' | 'label'>>;

export const createChangeId = (): string => `chg_${randomBytes(8).toString('hex')}`;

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
    return this.#sql.get(row, 'SELECT * FROM changes WHERE id = :id', { id });
  }

  /** Without undos and redos. Like every list here, it has the oldest first. */
  ofTask(taskId: string): Change[] {
    return this.#where('task_id = :taskId AND parent_id IS NULL', { taskId });
  }

  undosOf(id: string): Change[] {
    return this.#where('parent_id = :id', { id });
  }

  unfinished(): Change[] {
    return this.#where('NOT is_finished');
  }

  all(): Change[] {
    return this.#where('TRUE');
  }

  /** Up to `limit` changes that were made before the one named, newest first. */
  page(beforeId: string | undefined, limit: number): Change[] {
    const source = `SELECT * FROM changes WHERE position <
      coalesce((SELECT position FROM changes WHERE id = :beforeId), 1e18)
      ORDER BY position DESC LIMIT :limit`;
    return [...this.#sql.iterate(row, source, { beforeId: beforeId ?? null, limit })];
  }

  hasWriteUnusedSince(time: number): boolean {
    const source = `SELECT * FROM changes WHERE used_at < :time
      AND task_id IS NULL AND parent_id IS NULL AND NOT is_pinned LIMIT 1`;
    return this.#sql.get(row, source, { time }) !== undefined;
  }

  /** The latest snapshot of a whole folder, on which the next one can build. */
  baselineOf(root: string): Snapshot | undefined {
    const latest = this.#where('root = :root AND is_baseline', { root }).at(-1);
    return latest?.after ?? latest?.before;
  }

  /** After the store has lost an object. The next snapshots read every file, which puts it back. */
  dropBaselines(): void {
    this.#sql.run('UPDATE changes SET is_baseline = 0 WHERE is_baseline', {});
  }

  add(
    { root, alias }: Pick<Folder, 'root' | 'alias'>,
    maker: Maker,
    state: Partial<Change>,
  ): Change {
    const now = Date.now();
    const change = {
      root,
      alias,
      folderId: readFolderId(root),
      madeAt: this.#nextTime(now),
      usedAt: now,
      isPinned: false,
      isFinished: true,
      parentId: undefined,
      taskId: undefined,
      ...maker,
      id: maker.id ?? createChangeId(),
      ...state,
    };
    const isBaseline = change.kind === 'task' && change.before && !change.after;
    this.#commit(() => {
      if (isBaseline) this.#sql.run(DROP_BASELINE, { root });
      this.#sql.run(INSERT, { ...columnsOf(change), is_baseline: Number(Boolean(isBaseline)) });
    });
    return change;
  }

  update(change: Change, state: Partial<Change>): Change {
    const updated = { ...change, ...state, usedAt: Date.now() };
    this.#commit(() => this.#sql.run(UPDATE, columnsOf(updated)));
    return updated;
  }

  /** A pinned change is safe from age and from the size limit. */
  pin(id: string, isPinned: boolean): void {
    const source = 'UPDATE changes SET is_pinned = :is_pinned, used_at = :now WHERE id = :id';
    this.#sql.run(source, { id, is_pinned: Number(isPinned), now: Date.now() });
  }

  /** Its retention time starts again. */
  touch(id: string): void {
    this.#sql.run('UPDATE changes SET used_at = :now WHERE id = :id', { id, now: Date.now() });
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

  /** Later than that of every other change, even if the clock has been set back. */
  #nextTime(now: number): number {
    const [latest] = this.page(undefined, 1);
    return Math.max(now, (latest?.madeAt ?? 0) + 0.001);
  }

  #commit<T>(write: () => T): T {
    this.#objects.flush();
    return this.#database.transaction(write).immediate();
  }

  #where(condition: string, bindings: Record<string, string> = {}): Change[] {
    const source = `SELECT * FROM changes WHERE ${condition} ORDER BY position`;
    return [...this.#sql.iterate(row, source, bindings)];
  }
}

const columnsOf = (change: Change) => ({
  id: change.id,
  parent_id: change.parentId ?? null,
  task_id: change.taskId ?? null,
  root: change.root,
  used_at: change.usedAt,
  is_pinned: Number(change.isPinned),
  is_finished: Number(change.isFinished),
  facts: JSON.stringify(facts.parse(change)),
});

const INSERT = `INSERT INTO changes VALUES (NULL, :id, :parent_id, :task_id, :root, :used_at,
  :is_pinned, :is_finished, :is_baseline, :facts)`;
const UPDATE =
  'UPDATE changes SET used_at = :used_at, is_finished = :is_finished, facts = :facts WHERE id = :id';
const DROP_BASELINE = 'UPDATE changes SET is_baseline = 0 WHERE root = :root AND is_baseline';
