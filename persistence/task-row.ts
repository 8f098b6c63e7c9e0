import { z } from 'zod';
import { statePath } from '../contract/inspection.js';
import {
  changedFiles,
  checkView,
  taskColumns,
  taskWarning,
  tokenUsage,
} from '../contract/tasks.js';
import { json, jsonObject } from './sql.js';

const text = z.string().nullable();

/** A row of `task_details`, which the Python ServerFS's tasks lack. */
export const taskDetails = z.object({
  workdir_root: text,
  folder_id: text,
  /** The private copy that it ran in, if it is isolated. */
  copy_id: text,
  title: text,
  last_activity: text,
  last_activity_at: text,
  usage_json: json(tokenUsage).nullable(),
  state_path_json: json(statePath).nullable(),
  partial_response: text,
  requested_effort: text,
  warnings_json: json(z.array(taskWarning)).nullable(),
  exit_code: z.number().nullable(),
  after_task_id: text,
  check_json: json(checkView).nullable(),
  changes_json: json(changedFiles).nullable(),
});

/** A row of `tasks` with its details. */
export const taskRow = taskColumns.extend({
  ...taskDetails.shape,
  request_fingerprint: text,
  native_session_id: text,
  result_storage: z.enum(['inline', 'spool']),
  result_size_bytes: z.number().nullable(),
  result_sha256: text,
  manifest_json: jsonObject.nullable(),
});
export type TaskRow = z.infer<typeof taskRow>;

/** A status changes only through `setStatus`. */
export type TaskChange = Partial<Omit<TaskRow, 'task_id' | 'status'>>;

/** What is stored at submission. A task in the queue gets its deadline and its copy when it starts. */
export type NewTask = Omit<TaskChange, 'manifest_json'> &
  WorkspaceColumns &
  Pick<TaskRow, 'task_id' | 'runtime' | 'relative_cwd' | 'profile' | 'copy_id' | 'deadline_at'> & {
    readonly prompt: string | null;
    /** The very text that is hashed. */
    readonly manifest_json: string;
  };

/** The columns that say where a task ran. */
export const workspaceColumns = taskRow.pick({
  workdir_alias: true,
  workdir_slot: true,
  workdir_root: true,
  folder_id: true,
});
export type WorkspaceColumns = z.infer<typeof workspaceColumns>;
