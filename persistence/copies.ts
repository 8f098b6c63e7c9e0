import { z } from 'zod';
import { json, type Sql } from './sql.js';

const copyRow = z.object({
  copy_id: z.string(),
  /** The part of the workdir that was copied. */
  scope: z.string(),
  /** What stands for the workdir's root, from the copy's own folder. */
  root_path: z.string(),
  state: z.enum(['preparing', 'ready', 'removing', 'gone']),
  size_bytes: z.number(),
  /** Names the ignored things that were not copied. */
  lacks: z.string().nullable(),
  /** For each apply, oldest first, how many of the copy's tasks there were by then. */
  applies_json: json(z.array(z.number())),
});
export type CopyRow = z.infer<typeof copyRow>;
export type NewCopy = Pick<CopyRow, 'copy_id' | 'scope' | 'root_path'>;

export interface CopyChange {
  readonly state?: CopyRow['state'];
  readonly sizeBytes?: number;
  readonly lacks?: string;
  readonly applies?: readonly number[];
}

export interface Copies {
  insert(copy: NewCopy): void;
  get(id: string): CopyRow;
  /** Absent fields keep their stored value. */
  update(id: string, change: CopyChange): void;
  onDisk(): CopyRow[];
  /** The ids of the tasks that ran in a copy, oldest first. */
  tasksIn(id: string): string[];
}

const idRow = z.object({ task_id: z.string() });

export const createCopies = (sql: Sql): Copies => ({
  insert: (copy) =>
    sql.run(
      'INSERT INTO copies (copy_id, scope, root_path) VALUES (:copy_id, :scope, :root_path)',
      copy,
    ),
  get(id) {
    const copy = sql.get(copyRow, 'SELECT * FROM copies WHERE copy_id = :id', { id });
    if (!copy) throw new Error(`no copy has the id ${id}`);
    return copy;
  },
  update: (id, { state, sizeBytes, lacks, applies }) =>
    sql.run(
      `UPDATE copies SET state = ifnull(:state, state), size_bytes = ifnull(:sizeBytes, size_bytes),
         lacks = ifnull(:lacks, lacks), applies_json = ifnull(:applies, applies_json)
       WHERE copy_id = :id`,
      { id, state, sizeBytes, lacks, applies: applies && JSON.stringify(applies) },
    ),
  onDisk: () => [...sql.iterate(copyRow, "SELECT * FROM copies WHERE state != 'gone'")],
  tasksIn: (id) =>
    Array.from(
      sql.iterate(idRow, 'SELECT task_id FROM task_details WHERE copy_id = :id ORDER BY rowid', {
        id,
      }),
      (row) => row.task_id,
    ),
});
