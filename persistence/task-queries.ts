import { z } from 'zod';
import { ServerFsError } from '../contract/errors.js';
import { ACTIVE_STATUSES, type TaskStatus } from '../contract/tasks.js';
import type { Sql } from './sql.js';
import { type TaskRow, taskRow, workspaceColumns } from './task-row.js';

export interface TaskFilter {
  readonly workdir?: string;
  readonly status?: TaskStatus | 'active';
  readonly idPrefix?: string;
  readonly ids?: readonly string[];
  /** Only tasks stored before the one at this position. */
  readonly before?: number;
}

export type ListedTask = z.infer<typeof listedRow>;

export type EndedTask = Pick<TaskRow, 'task_id' | 'copy_id'>;

export type Place = z.infer<typeof placeRow>;

export interface TaskQueries {
  /** Throws `AGENT_TASK_NOT_FOUND`. */
  get(id: string): TaskRow;
  find(id: string): TaskRow | undefined;
  findByKey(idempotencyKey: string): TaskRow | undefined;
  /** Redacted. Only a Bridge with titles keeps it. */
  promptOf(id: string): string | undefined;
  /** Far cheaper than `get`, for a wait that asks after every event. */
  hasPendingRequest(id: string): boolean;
  /** Newest first. Rows are read only as far as they are asked for. */
  list(filter: TaskFilter): Iterable<ListedTask>;
  /** Each folder that some task ran in, as it was named then. */
  places(): Place[];
  /** Tasks that have not ended, or whose cleanup has not. Those in the queue have none to do. */
  unsettled(): TaskRow[];
  /** The settled tasks that ended before `time`. */
  endedBefore(time: string): EndedTask[];
}

const TASKS = 'tasks LEFT JOIN task_details USING (task_id)';
const IS_ACTIVE = `status IN (${ACTIVE_STATUSES.map((status) => `'${status}'`).join(', ')})`;
const listedRow = taskRow
  .pick({
    task_id: true,
    title: true,
    runtime: true,
    workdir_alias: true,
    relative_cwd: true,
    correlation_id: true,
    profile: true,
    requested_model: true,
    status: true,
    created_at: true,
    completed_at: true,
    error_code: true,
    error_message: true,
  })
  .extend({ ...workspaceColumns.shape, position: z.number() });
const promptRow = z.object({ prompt: z.string() });
const placeRow = workspaceColumns.extend({ workdir_alias: z.string() });
const idRow = taskRow.pick({ task_id: true });
const endedRow = taskRow.pick({ task_id: true, copy_id: true });

export function createTaskQueries(sql: Sql): TaskQueries {
  const find = (id: string): TaskRow | undefined =>
    sql.get(taskRow, `SELECT * FROM ${TASKS} WHERE task_id = :id`, { id });

  return {
    find,
    get(id) {
      const task = find(id);
      if (task) return task;
      throw new ServerFsError(
        'AGENT_TASK_NOT_FOUND',
        'no task has that id. It may be mistyped, or the task may have passed its retention time.',
      );
    },
    findByKey: (key) =>
      sql.get(taskRow, `SELECT * FROM ${TASKS} WHERE idempotency_key = :key`, { key }),
    promptOf: (id) =>
      sql.get(promptRow, 'SELECT prompt FROM prompts WHERE task_id = :id', { id })?.prompt,
    hasPendingRequest: (id) =>
      sql.get(
        idRow,
        'SELECT task_id FROM tasks WHERE task_id = :id AND pending_request_id IS NOT NULL',
        { id },
      ) !== undefined,
    list: (filter) =>
      sql.iterate(
        listedRow,
        `SELECT tasks.rowid AS position, task_id, title, runtime, workdir_alias, workdir_slot,
           workdir_root, folder_id, relative_cwd, correlation_id, profile, requested_model,
           status, created_at, completed_at, error_code, error_message
         FROM ${TASKS} WHERE ${conditionsOf(filter)} ORDER BY tasks.rowid DESC`,
        { ...filter, ids: JSON.stringify(filter.ids) },
      ),
    places: () => [
      ...sql.iterate(
        placeRow,
        `SELECT DISTINCT workdir_alias, workdir_slot, workdir_root, folder_id FROM ${TASKS}`,
      ),
    ],
    unsettled: () => [
      ...sql.iterate(
        taskRow,
        `SELECT * FROM ${TASKS} WHERE task_id IN (
           SELECT task_id FROM tasks WHERE ${IS_ACTIVE}
           UNION SELECT task_id FROM task_details WHERE settled = 0
           EXCEPT SELECT task_id FROM queue)`,
      ),
    ],
    endedBefore: (time) => [
      ...sql.iterate(
        endedRow,
        `SELECT task_id, copy_id FROM ${TASKS} WHERE completed_at < :time AND settled IS NOT 0`,
        { time },
      ),
    ],
  };
}

/** Only the conditions in use, since SQLite picks no index for `:x IS NULL OR column = :x`. */
function conditionsOf({ workdir, status, idPrefix, ids, before }: TaskFilter): string {
  const conditions = [
    workdir !== undefined && 'workdir_alias = :workdir',
    status !== undefined && (status === 'active' ? IS_ACTIVE : 'status = :status'),
    idPrefix !== undefined && "task_id >= :idPrefix AND task_id < :idPrefix || '~'",
    ids !== undefined && 'task_id IN (SELECT value FROM json_each(:ids))',
    before !== undefined && 'tasks.rowid < :before',
  ];
  return conditions.filter(Boolean).join(' AND ') || 'TRUE';
}
