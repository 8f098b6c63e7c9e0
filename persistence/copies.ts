import { z } from 'zod';
import { json, type Sql } from './sql.js';

/** Something of the original's that a copy uses where it lies. */
const loan = z.object({
  /** Where the copy has it. */
  path: z.string(),
  /** Where it was before a task moved a folder above it, oldest first. */
  earlierPaths: z.array(z.string()),
  /** Of the empty file or folder that stands for it in the copy. */
  identity: z.string(),
  /** Writes to a `cache` are thrown away with the copy, and those to `data` are its work. */
  kind: z.enum(['cache', 'data']),
  isReadOnly: z.boolean(),
});
export type Loan = z.infer<typeof loan>;

const layout = z.object({
  loans: z.array(loan),
  /** The top of each repository, from the workdir's root, and the objects that it borrows. */
  repositories: z.array(z.object({ path: z.string(), objects: z.string() })),
});
export type Layout = z.infer<typeof layout>;

const copyRow = z.object({
  copy_id: z.string(),
  /** The part of the workdir that was copied. */
  scope: z.string(),
  /** What stands for the workdir's root, from the copy's own folder. */
  root_path: z.string(),
  /** A `discarded` copy that takes no room is packed: the history has its files. */
  state: z.enum(['preparing', 'ready', 'discarded', 'removing', 'gone']),
  size_bytes: z.number(),
  /** Names the things that the copy cannot read, or cannot write. */
  lacks: z.string().nullable(),
  /** For each apply, oldest first, how many of the copy's tasks there were by then. */
  applies_json: json(z.array(z.number())),
  /** A copy that was made in format 5 has none. */
  layout_json: json(layout).nullable(),
  /** Retention counts from this, or from the end of the copy's last task if that is later. */
  acted_at: z.string().nullable(),
  /** 1 while its files are known to be as they started. */
  is_untouched: z.number(),
  /** 1 if a file tool has written in it since it was last applied. */
  is_edited: z.number(),
});
export type CopyRow = z.infer<typeof copyRow>;
export type NewCopy = Pick<CopyRow, 'copy_id' | 'scope' | 'root_path'>;

export interface Copies {
  insert(copy: NewCopy): void;
  get(id: string): CopyRow;
  /** Absent fields keep their stored value. */
  update(id: string, change: Partial<Omit<CopyRow, keyof NewCopy>>): void;
  /** Those that are not gone. */
  all(): CopyRow[];
  /** The ids of the tasks that ran in a copy, oldest first. */
  tasksIn(id: string): string[];
}

const idRow = z.object({ task_id: z.string() });

export const createCopies = (sql: Sql): Copies => ({
  insert: ({ copy_id, scope, root_path }) => sql.insert('copies', { copy_id, scope, root_path }),
  get(id) {
    const copy = sql.get(copyRow, 'SELECT * FROM copies WHERE copy_id = :id', { id });
    if (!copy) throw new Error(`no copy has the id ${id}`);
    return copy;
  },
  update: (copy_id, change) => sql.update('copies', { copy_id }, change),
  all: () => sql.all(copyRow, "SELECT * FROM copies WHERE state != 'gone'"),
  tasksIn(id) {
    const source = 'SELECT task_id FROM task_details WHERE copy_id = :id ORDER BY rowid';
    return sql.all(idRow, source, { id }).map(({ task_id }) => task_id);
  },
});
