import { z } from 'zod';
import { ServerFsError } from '../contract/errors.js';
import type { Outcome } from '../contract/outcome.js';
import {
  ACTIVE_STATUSES,
  isTerminal,
  type TaskStatus,
  TERMINAL_STATUSES,
} from '../contract/tasks.js';
import { type Sql, timestamp } from './sql.js';
import {
  type NewTask,
  type TaskChange,
  type TaskRow,
  taskDetails,
  taskRow,
  type WorkspaceColumns,
  workspaceColumns,
} from './task-row.js';

export interface TaskFilter {
  readonly workdir?: string;
  readonly status?: TaskStatus | 'active';
  readonly idPrefix?: string;
  readonly ids?: readonly string[];
  /** In lower case. Each must be somewhere in the task's names, title or error. */
  readonly words?: readonly string[];
  /** Only tasks stored before the one at this position. */
  readonly before?: number;
}

const TASKS = 'tasks LEFT JOIN task_details USING (task_id)';
const IS_ACTIVE = `status IN (${ACTIVE_STATUSES.map((status) => `'${status}'`).join(', ')})`;
/** Times are left out, since their digits would match most numbers. */
const SEARCHED = `lower_case(concat_ws(' ', task_id, title, runtime, workdir_alias, relative_cwd,
  correlation_id, profile, requested_model, status, error_code, error_message))`;

const listedRow = taskRow.extend({ position: z.number() });
export type ListedTask = z.infer<typeof listedRow>;

const standingRow = taskRow.pick({ status: true, pending_request_id: true });
const endedRow = taskRow.pick({ task_id: true, copy_id: true });
const promptRow = z.object({ prompt: z.string() });

/** The tables `tasks` and `task_details`, read as one. */
export class Tasks {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  find(id: string): TaskRow | undefined {
    return this.#sql.get(taskRow, `SELECT * FROM ${TASKS} WHERE task_id = :id`, { id });
  }

  get(id: string): TaskRow {
    const task = this.find(id);
    if (task) return task;
    throw new ServerFsError(
      'AGENT_TASK_NOT_FOUND',
      'no task has that id. It may be mistyped, or the task may have passed its retention time.',
    );
  }

  findByKey(key: string): TaskRow | undefined {
    return this.#sql.get(taskRow, `SELECT * FROM ${TASKS} WHERE idempotency_key = :key`, { key });
  }

  /** Far cheaper than `get`, for a wait that asks after every event. */
  standingOf(id: string): z.infer<typeof standingRow> | undefined {
    const source = 'SELECT status, pending_request_id FROM tasks WHERE task_id = :id';
    return this.#sql.get(standingRow, source, { id });
  }

  /** Redacted. Only a Bridge with titles keeps it. */
  promptOf(id: string): string | undefined {
    const source = 'SELECT prompt FROM prompts WHERE task_id = :id';
    return this.#sql.get(promptRow, source, { id })?.prompt;
  }

  /** Newest first. Rows are read only as far as they are asked for. */
  list(filter: TaskFilter): Iterable<ListedTask> {
    return this.#sql.iterate(
      listedRow,
      `SELECT tasks.rowid AS position, * FROM ${TASKS}
       WHERE ${conditionsOf(filter)} ORDER BY tasks.rowid DESC`,
      filter,
    );
  }

  /** Each folder that some task ran in, as it was named then. */
  places(): WorkspaceColumns[] {
    const source = `SELECT DISTINCT workdir_alias, workdir_slot, workdir_root, folder_id FROM ${TASKS}`;
    return this.#sql.all(workspaceColumns, source);
  }

  /** Tasks that have not ended, or whose cleanup has not. Those in the queue have none to do. */
  unsettled(): TaskRow[] {
    return this.#sql.all(
      taskRow,
      `SELECT * FROM ${TASKS} WHERE task_id IN (
         SELECT task_id FROM tasks WHERE ${IS_ACTIVE}
         UNION SELECT task_id FROM task_details WHERE settled = 0
         EXCEPT SELECT task_id FROM queue)`,
    );
  }

  /** The settled tasks that ended before `time`. */
  endedBefore(time: string): z.infer<typeof endedRow>[] {
    const source = `SELECT task_id, copy_id FROM ${TASKS} WHERE completed_at < :time AND settled IS NOT 0`;
    return this.#sql.all(endedRow, source, { time });
  }

  insert({ prompt, ...task }: NewTask): void {
    const { task_id } = task;
    const { own, details } = byTable(task);
    const now = timestamp();
    this.#sql.insert('tasks', { ...own, status: 'queued', created_at: now, updated_at: now });
    this.#sql.insert('task_details', { ...details, task_id });
    if (prompt) this.#sql.insert('prompts', { task_id, prompt });
  }

  /** Absent fields keep their stored value. */
  update(task_id: string, change: TaskChange): void {
    const { own, details } = byTable(change);
    this.#sql.update('tasks', { task_id }, own);
    this.#sql.update('task_details', { task_id }, details);
  }

  /** A copy's tasks are read in the order of their details, which must be the order that they ran in. */
  moveToEnd(id: string): void {
    this.#sql.run(
      'UPDATE task_details SET rowid = (SELECT max(rowid) + 1 FROM task_details) WHERE task_id = :id',
      { id },
    );
  }

  /** Throws `INVALID_TASK_TRANSITION` unless the present status may lead to this one. */
  setStatus(task_id: string, status: TaskStatus, change: TaskChange = {}): void {
    assertTransition(this.standingOf(task_id)?.status, status);
    const now = timestamp();
    this.#sql.update('tasks', { task_id }, { status });
    this.update(task_id, {
      updated_at: now,
      pending_request_id: null,
      ...(status === 'starting' && { started_at: now }),
      ...(isTerminal(status) && { completed_at: now }),
      ...change,
    });
  }

  finish(id: string, outcome: Outcome): void {
    this.setStatus(id, outcome.status, columnsOf(outcome));
  }

  setSettled(task_id: string): void {
    this.#sql.update('task_details', { task_id }, { settled: 1 });
  }

  touch(id: string): void {
    this.update(id, { updated_at: timestamp() });
  }

  setAlias(place: WorkspaceColumns, alias: string): void {
    this.#sql.run(
      `UPDATE tasks SET workdir_alias = :alias WHERE workdir_alias = :workdir_alias AND task_id IN (
         SELECT task_id FROM task_details WHERE workdir_root = :workdir_root AND folder_id IS :folder_id)`,
      { ...place, alias },
    );
  }

  remove(id: string): void {
    this.#sql.run('DELETE FROM tasks WHERE task_id = :id', { id });
  }
}

function columnsOf(outcome: Outcome): TaskChange {
  if ('code' in outcome) return { error_code: outcome.code, error_message: outcome.message };
  if (outcome.status === 'cancelled') return {};
  const { text, storage, size_bytes, sha256 } = outcome.result;
  return {
    final_response: text,
    partial_response: null,
    result_storage: storage,
    result_size_bytes: size_bytes,
    result_sha256: sha256,
  };
}

function byTable(fields: object): Record<'own' | 'details', object> {
  const entries = Object.entries(fields);
  return {
    own: Object.fromEntries(entries.filter(([name]) => !(name in taskDetails.shape))),
    details: Object.fromEntries(entries.filter(([name]) => name in taskDetails.shape)),
  };
}

/** Only the conditions in use, since SQLite picks no index for `:x IS NULL OR column = :x`. */
function conditionsOf({ workdir, status, idPrefix, ids, words, before }: TaskFilter): string {
  const conditions = [
    workdir !== undefined && 'workdir_alias = :workdir',
    status !== undefined && (status === 'active' ? IS_ACTIVE : 'status = :status'),
    idPrefix !== undefined && "task_id >= :idPrefix AND task_id < :idPrefix || '~'",
    ids && 'task_id IN (SELECT value FROM json_each(:ids))',
    words && `NOT EXISTS (SELECT 1 FROM json_each(:words) WHERE instr(${SEARCHED}, value) = 0)`,
    before !== undefined && 'tasks.rowid < :before',
  ];
  return conditions.filter(Boolean).join(' AND ') || 'TRUE';
}

/** The machine stores one terminal status per task. This refuses a second, should it try. */
const NEXT_STATUSES: Partial<Record<TaskStatus, readonly TaskStatus[]>> = {
  queued: ['starting', 'failed', 'cancelled', 'interrupted'],
  starting: ['running', 'failed', 'cancelled', 'interrupted'],
  running: ['waiting_for_approval', 'waiting_for_question', ...TERMINAL_STATUSES],
  waiting_for_approval: ['running', 'cancelled', 'interrupted'],
  waiting_for_question: ['running', 'cancelled', 'interrupted'],
};

export function assertTransition(from: TaskStatus | undefined, to: TaskStatus): void {
  if (from && NEXT_STATUSES[from]?.includes(to)) return;
  throw new ServerFsError('INVALID_TASK_TRANSITION', `a task cannot go from ${from} to ${to}.`);
}
