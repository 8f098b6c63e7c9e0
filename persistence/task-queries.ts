import { z } from 'zod';
import { ServerFsError } from '../contract/errors.js';
import {
  ACTIVE_STATUSES,
  type TaskStatus,
  type TaskSummary,
  taskSummary,
} from '../contract/tasks.js';
import type { Sql } from './sql.js';
import { type TaskRow, taskRow, type WorkspaceColumns, workspaceColumns } from './task-row.js';

export interface TaskFilter {
  readonly workdir?: string;
  readonly status?: TaskStatus | 'active';
  readonly idPrefix?: string;
  /** Only tasks stored before the one at this position. */
  readonly before?: number;
}

export type ListedTask = TaskSummary &
  WorkspaceColumns & { position: number; copy_id: string | null };

export type EndedTask = Pick<TaskRow, 'task_id' | 'copy_id'>;

export type Place = z.infer<typeof placeRow>;

export interface TaskQueries {
  /** Throws `AGENT_TASK_NOT_FOUND`. */
  get(id: string): TaskRow;
  find(id: string): TaskRow | undefined;
  findByKey(idempotencyKey: string): TaskRow | undefined;
  /** Far cheaper than `get`, for a wait that asks after every event. */
  hasPendingRequest(id: string): boolean;
  /** Newest first. Rows are read only as far as they are asked for. */
  list(filter: TaskFilter): Iterable<ListedTask>;
  /** Each folder that some task ran in, as it was named then. */
  places(): Place[];
  /** Tasks that have not ended, or whose cleanup has not. */
  unsettled(): TaskRow[];
  /** The settled tasks that ended before `time`. */
  endedBefore(time: string): EndedTask[];
}

const TASKS = 'tasks LEFT JOIN task_details USING (task_id)';
const IS_ACTIVE = `status IN (${ACTIVE_STATUSES.map((status) => `'${status}'`).join(', ')})`;
const listedRow = taskSummary.extend({
  ...workspaceColumns.shape,
  position: z.number(),
  copy_id: taskRow.shape.copy_id,
});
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
           workdir_root, folder_id, copy_id, relative_cwd, correlation_id, profile, requested_model,
           status, created_at, completed_at, error_code
         FROM ${TASKS} WHERE ${conditionsOf(filter)} ORDER BY tasks.rowid DESC`,
        { ...filter },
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
           UNION SELECT task_id FROM task_details WHERE settled = 0)`,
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
function conditionsOf({ workdir, status, idPrefix, before }: TaskFilter): string {
  const conditions = [
    workdir !== undefined && 'workdir_alias = :workdir',
    status !== undefined && (status === 'active' ? IS_ACTIVE : 'status = :status'),
    idPrefix !== undefined && "task_id >= :idPrefix AND task_id < :idPrefix || '~'",
    before !== undefined && 'tasks.rowid < :before',
  ];
  return conditions.filter(Boolean).join(' AND ') || 'TRUE';
}
