import { z } from 'zod';
import { undoView } from './changes.js';
import { isolation } from './copies.js';
import { pendingRequest } from './requests.js';

export const ACTIVE_STATUSES = [
  'queued',
  'starting',
  'running',
  'waiting_for_approval',
  'waiting_for_question',
] as const;
export const TERMINAL_STATUSES = ['succeeded', 'failed', 'cancelled', 'interrupted'] as const;

export const taskStatus = z.enum([...ACTIVE_STATUSES, ...TERMINAL_STATUSES]);
export type TaskStatus = z.infer<typeof taskStatus>;
export type TerminalStatus = (typeof TERMINAL_STATUSES)[number];

export const isTerminal = (status: TaskStatus): status is TerminalStatus =>
  TERMINAL_STATUSES.some((terminal) => terminal === status);

/** Totals for one task. `input_tokens` includes the cached ones. */
export const tokenUsage = z.object({
  input_tokens: z.number(),
  cached_input_tokens: z.number(),
  output_tokens: z.number(),
});
export type TokenUsage = z.infer<typeof tokenUsage>;

/** Something that the caller must know although the task went on, such as a change of model. */
export const taskWarning = z.object({ code: z.string(), message: z.string() });
export type TaskWarning = z.infer<typeof taskWarning>;

const text = z.string().nullable();

/** One run of a task's check. `exit_code` is null if a signal ended it. */
export const checkRound = z.object({ passed: z.boolean(), exit_code: z.number().nullable() });
export type CheckRound = z.infer<typeof checkRound>;

export const checkView = z.object({
  name: z.string(),
  passed: z.boolean().optional(),
  rounds: z.array(checkRound),
  output: z.string().optional().describe('The end of the last output, if that failed.'),
});
export type CheckView = z.infer<typeof checkView>;

/** What a task that has ended changed. Lines are not counted in a very large change. */
export const diffSize = z.object({
  files: z.number(),
  insertions: z.number().optional(),
  deletions: z.number().optional(),
});
export const changedFiles = z.object({ diff_size: diffSize, changed_files: z.array(z.string()) });
export type ChangedFiles = z.infer<typeof changedFiles>;

/** What a task's view shows just as it is stored. */
export const taskColumns = z.object({
  task_id: z.string(),
  runtime: z.string(),
  workdir_alias: z.string(),
  workdir_slot: z.number(),
  relative_cwd: z.string(),
  profile: z.string(),
  requested_model: text,
  status: taskStatus,
  created_at: z.string(),
  started_at: text,
  updated_at: z.string(),
  completed_at: text,
  deadline_at: text,
  continue_from_task_id: text,
  correlation_id: text,
  idempotency_key: text,
  final_response: text,
  manifest_sha256: text,
  error_code: text,
  error_message: text,
  pending_request_id: text,
});

export const taskView = z.looseObject({
  ...taskColumns.shape,
  requested_effort: z.string().optional(),
  after_task_id: z.string().optional(),
  waiting_for: z.string().optional(),
  check: checkView.optional(),
  ...changedFiles.partial().shape,
  final_response_truncated: z.boolean().describe('Get the rest with read_agent_task_result.'),
  result: z
    .looseObject({
      storage: z.enum(['inline', 'spool']),
      size_bytes: z.number().nullable(),
      sha256: text,
      retrievable: z.boolean(),
    })
    .nullable(),
  manifest: z.record(z.string(), z.unknown()).nullable(),
  pending_request: pendingRequest.optional(),
  exit_code: z.number().nullish().describe('Of a command that has exited.'),
  output: z.string().optional().describe("The end of a command's output."),
  output_truncated: z.boolean().optional(),
  next_step: z.string().optional(),
  last_activity: text.optional(),
  last_activity_at: text.optional(),
  usage: tokenUsage.nullish(),
  undo: undoView.optional().describe('How much of its work undo_agent_task can take back.'),
  ...isolation.shape,
  copy_lacks: z.string().optional().describe('What its private copy lacks.'),
  warnings: z.array(taskWarning).optional().describe('Pass these on to the user.'),
  partial_response: text.optional().describe('The last words of a task that did not succeed.'),
  prompt: z.string().optional(),
});
export type TaskView = z.infer<typeof taskView>;

export const taskSummary = z.looseObject({
  task_id: z.string(),
  title: text,
  runtime: z.string(),
  workdir_alias: z.string(),
  relative_cwd: z.string().optional(),
  correlation_id: text.optional(),
  ...isolation.shape,
  profile: z.string(),
  requested_model: text,
  status: taskStatus,
  created_at: z.string(),
  completed_at: text,
  error_code: text,
  asked: z.string().optional().describe('More of a prompt that `title` cuts.'),
  outcome: z.string().optional().describe('Its answer, error or present step, in a line.'),
  check: checkView.omit({ output: true }).extend({ rounds: z.number() }).optional(),
  ...changedFiles.partial().shape,
  pending_request_id: z.string().optional(),
  pending_request: pendingRequest.pick({ kind: true, payload: true }).optional(),
  continue_from_task_id: z.string().optional(),
  after_task_id: z.string().optional(),
  commands: z
    .array(z.object({ task_id: z.string(), title: text, status: taskStatus }))
    .optional()
    .describe('Those that ran in its private copy.'),
});
export type TaskSummary = z.infer<typeof taskSummary>;

export const taskEvent = z.looseObject({
  schema_version: z.number(),
  event_id: z.number(),
  task_id: z.string(),
  correlation_id: text,
  event_type: z.string(),
  payload: z.record(z.string(), z.unknown()),
  created_at: z.string(),
});
export type TaskEvent = z.infer<typeof taskEvent>;
