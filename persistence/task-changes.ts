import { z } from 'zod';
import { ServerFsError } from '../contract/errors.js';
import type { Outcome } from '../contract/outcome.js';
import {
  type ChangedFiles,
  type CheckView,
  type TaskStatus,
  type TaskWarning,
  TERMINAL_STATUSES,
  type TokenUsage,
  taskStatus,
} from '../contract/tasks.js';
import { type Sql, timestamp } from './sql.js';
import type { Place } from './task-queries.js';
import type { NewTask } from './task-row.js';

/** What a running task has shown so far. Absent fields keep their stored value. */
export interface Progress {
  readonly activity?: string;
  readonly activityAt?: string;
  readonly usage?: TokenUsage;
  readonly draft?: string;
  readonly statePath?: readonly string[];
  readonly warnings?: readonly TaskWarning[];
  readonly exitCode?: number;
  readonly check?: CheckView;
  readonly changes?: ChangedFiles | undefined;
}

export interface TaskChanges {
  insert(task: NewTask): void;
  /** Gives a task its deadline and its copy, as it leaves the queue. */
  place(task: Pick<NewTask, 'task_id' | 'deadline_at' | 'copy_id'>): void;
  /** Throws `INVALID_TASK_TRANSITION` unless the present status may lead to this one. */
  setStatus(id: string, status: TaskStatus, pendingRequestId?: string): void;
  finish(id: string, outcome: Outcome): void;
  setSession(id: string, sessionId: string, turnId: string | undefined): void;
  setProgress(id: string, progress: Progress): void;
  setSettled(id: string): void;
  touch(id: string): void;
  setAlias(place: Place, alias: string): void;
  remove(id: string): void;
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

const statusRow = z.object({ status: taskStatus });

export function createTaskChanges(sql: Sql): TaskChanges {
  function setStatus(id: string, status: TaskStatus, pendingRequestId?: string): void {
    const row = sql.get(statusRow, 'SELECT status FROM tasks WHERE task_id = :id', { id });
    assertTransition(row?.status, status);
    sql.run(
      `UPDATE tasks SET status = :status, updated_at = :now, pending_request_id = :pendingRequestId,
         started_at = iif(:status = 'starting', :now, started_at)
       WHERE task_id = :id`,
      { id, status, pendingRequestId, now: timestamp() },
    );
  }

  return {
    setStatus,
    setAlias: ({ workdir_alias, workdir_root, folder_id }, alias) =>
      sql.run(
        `UPDATE tasks SET workdir_alias = :alias WHERE workdir_alias = :workdir_alias AND task_id IN (
           SELECT task_id FROM task_details WHERE workdir_root = :workdir_root AND folder_id IS :folder_id)`,
        { alias, workdir_alias, workdir_root, folder_id },
      ),
    insert(task) {
      sql.run(
        `INSERT INTO tasks (task_id, runtime, workdir_alias, workdir_slot, relative_cwd, profile,
           requested_model, status, created_at, updated_at, deadline_at, continue_from_task_id,
           correlation_id, idempotency_key, request_fingerprint, manifest_json, manifest_sha256)
         VALUES (:task_id, :runtime, :workdir_alias, :workdir_slot, :relative_cwd, :profile,
           :requested_model, 'queued', :now, :now, :deadline_at, :continue_from_task_id,
           :correlation_id, :idempotency_key, :request_fingerprint, :manifest_json, :manifest_sha256)`,
        { ...task, now: timestamp() },
      );
      sql.run(
        `INSERT INTO task_details (task_id, workdir_root, folder_id, copy_id, title, requested_effort,
           after_task_id, check_json)
         VALUES (:task_id, :workdir_root, :folder_id, :copy_id, :title, :requested_effort,
           :after_task_id, :check_json)`,
        task,
      );
      if (task.prompt) sql.run('INSERT INTO prompts VALUES (:task_id, :prompt)', task);
    },
    place(task) {
      sql.run('UPDATE tasks SET deadline_at = :deadline_at WHERE task_id = :task_id', task);
      // A copy's tasks are read in the order of these rows, which must be the order that they ran in.
      sql.run(
        `UPDATE task_details SET copy_id = :copy_id, rowid = (SELECT max(rowid) + 1 FROM task_details)
         WHERE task_id = :task_id`,
        task,
      );
    },
    finish(id, outcome) {
      setStatus(id, outcome.status);
      const result = 'result' in outcome ? outcome.result : undefined;
      const fault = 'code' in outcome ? outcome : undefined;
      sql.run(
        `UPDATE tasks SET completed_at = updated_at, error_code = :code, error_message = :message,
           final_response = :text, result_storage = :storage, result_size_bytes = :size,
           result_sha256 = :sha256
         WHERE task_id = :id`,
        {
          id,
          code: fault?.code,
          message: fault?.message,
          text: result?.text,
          storage: result?.storage ?? 'inline',
          size: result?.size_bytes,
          sha256: result?.sha256,
        },
      );
      if (result) {
        sql.run('UPDATE task_details SET partial_response = NULL WHERE task_id = :id', { id });
      }
    },
    setSession: (id, sessionId, turnId) =>
      sql.run(
        'UPDATE tasks SET native_session_id = :sessionId, native_turn_id = :turnId WHERE task_id = :id',
        { id, sessionId, turnId },
      ),
    setProgress: (id, { activity, activityAt, draft, exitCode, ...structured }) =>
      sql.run(
        `UPDATE task_details SET last_activity = ifnull(:activity, last_activity),
           last_activity_at = ifnull(:activityAt, last_activity_at),
           usage_json = ifnull(:usage, usage_json),
           state_path_json = ifnull(:statePath, state_path_json),
           warnings_json = ifnull(:warnings, warnings_json),
           check_json = ifnull(:check, check_json),
           changes_json = ifnull(:changes, changes_json),
           exit_code = ifnull(:exitCode, exit_code),
           partial_response = ifnull(:draft, partial_response)
         WHERE task_id = :id`,
        {
          id,
          activity,
          activityAt,
          draft,
          exitCode,
          warnings: JSON.stringify(structured.warnings),
          usage: JSON.stringify(structured.usage),
          statePath: JSON.stringify(structured.statePath),
          check: JSON.stringify(structured.check),
          changes: JSON.stringify(structured.changes),
        },
      ),
    setSettled: (id) => sql.run('UPDATE task_details SET settled = 1 WHERE task_id = :id', { id }),
    touch: (id) =>
      sql.run('UPDATE tasks SET updated_at = :now WHERE task_id = :id', { id, now: timestamp() }),
    remove: (id) => sql.run('DELETE FROM tasks WHERE task_id = :id', { id }),
  };
}
