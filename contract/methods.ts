import { z } from 'zod';
import { modelAdvice, preflight, routingAdvice } from './advice.js';
import {
  changeList,
  changeUndo,
  diffRequest,
  listRequest,
  taskDiff,
  taskUndo,
  undoRequest,
} from './changes.js';
import { commandArgs, hookCall } from './commands.js';
import { copiesUse, openedCopy, resolution, taskApply, taskDiscard } from './copies.js';
import type { ErrorCode } from './errors.js';
import {
  correlationId,
  effort,
  idempotencyKey,
  modelId,
  requestId,
  taskId,
  waitSeconds,
} from './fields.js';
import { filterRules } from './filters.js';
import { inspection, statePath } from './inspection.js';
import {
  DEFAULT_TASK_LIMITS,
  MAX_QUEUED_TASKS,
  MAX_ROUNDS,
  REPLY_TEXT_BYTES,
  WORKDIR_SLOTS,
} from './limits.js';
import { fingerprints } from './logins.js';
import { catalog } from './models.js';
import { answer, decision } from './requests.js';
import { profile, runtimeEntry, runtimeName } from './runtimes.js';
import { taskEvent, taskStatus, taskSummary, taskView } from './tasks.js';

export interface Method {
  /** It is refused while the Bridge drains. Any other method is answered until the end. */
  readonly startsWork?: true;
  readonly params: z.ZodObject;
  readonly result: z.ZodObject;
  /** The error code for a parameter that has the right type but a wrong value. */
  readonly codes?: Readonly<Record<string, ErrorCode>>;
}

const CHUNK_BYTES = DEFAULT_TASK_LIMITS.max_result_chunk_bytes;
const words = z.string().regex(/\S/, 'must not be blank');
const correlated = z.looseObject({ correlation_id: z.string().nullable() });
const receipt = correlated.extend({ task_id: z.string() });
const taskAfterWait = taskView.optional().describe('Present after a wait.');
const resolved = receipt.extend({
  request_id: z.string(),
  resolved: z.literal(true),
  task: taskAfterWait,
});
const untilTaskNeedsCaller = waitSeconds.describe('Until it ends or asks.');
const commandName = z.string().max(64);
const retryKey = idempotencyKey.nullish().describe('A retry with this key gets the same task.');
/** The caller's own filters, which apply on top of the Bridge's. */
const filters = filterRules.optional();

/** The caller has told its chat that work is confined, so the Bridge must refuse any that is not. */
const needsSandbox = z.boolean().optional();

/** The Bridge's RPC methods. Validation, types and the agent tools' schemas all come from here. */
export const METHODS = {
  'runtime.list': {
    params: z.strictObject({}),
    result: z.looseObject({ runtimes: z.array(runtimeEntry) }),
  },
  'runtime.models': {
    startsWork: true,
    params: z.strictObject({
      runtime: runtimeName,
      workdir: z.string().nullish(),
      task_prompt: words.nullish(),
      path: z.string().default(''),
      profile: profile.default('workspace-write'),
    }),
    result: catalog.extend({ model_advice: modelAdvice.optional() }),
    codes: { runtime: 'AGENT_RUNTIME_NOT_ALLOWED', profile: 'AGENT_PROFILE_NOT_ALLOWED' },
  },
  'task.submit': {
    startsWork: true,
    params: z.strictObject({
      runtime: runtimeName,
      workdir: z.string(),
      prompt: words,
      path: z.string().describe('The folder to work in, relative to the workdir.'),
      profile: profile.describe('`review` can read but never write.'),
      model: modelId
        .nullish()
        .describe("Exactly as the user or list_agent_models names it. Omit for the agent's own."),
      effort: effort.nullish().describe('Such as `high`.'),
      accept_edits: z
        .boolean()
        .optional()
        .describe('Approve file edits inside `path`, but no command.'),
      isolated: z.boolean().optional().describe('Work in a private copy, until you apply it.'),
      in_copy_of: taskId
        .optional()
        .describe("Work in that isolated task's copy, in a new session."),
      queue: z.boolean().optional().describe('Wait in line if the workdir is busy.'),
      after_task_id: taskId.optional().describe('Start only once that task has succeeded.'),
      check: commandName
        .min(1)
        .optional()
        .describe('A named command that must pass. Its failures go back to the agent.'),
      max_rounds: z.int().min(1).max(MAX_ROUNDS).optional().describe('For `check`; default 3.'),
      unattended: z.boolean().optional().describe('Approve all that stays in the sandbox.'),
      filters,
      needs_sandbox: needsSandbox,
      continue_from_task_id: taskId.nullish().describe("Go on in that ended task's session."),
      correlation_id: correlationId.nullish().describe('Your label, echoed back.'),
      idempotency_key: retryKey,
      wait_seconds: untilTaskNeedsCaller,
    }),
    result: receipt.extend({
      status: taskStatus,
      idempotency_key: z.string().nullable(),
      waiting_for: z.string().optional(),
      preflight: preflight.optional(),
      routing_advice: routingAdvice.optional(),
      task: taskAfterWait,
    }),
    codes: { runtime: 'AGENT_RUNTIME_NOT_ALLOWED', profile: 'AGENT_PROFILE_NOT_ALLOWED' },
  },
  'command.run': {
    startsWork: true,
    params: z.strictObject({
      workdir: z.string(),
      name: commandName.describe("One of the workdir's `commands`."),
      args: commandArgs.default([]).describe('More words, for a command with `takes_args`.'),
      path: z.string().optional().describe('The folder to run in.'),
      task_id: taskId.optional().describe("Run in this isolated task's copy."),
      filters,
      needs_sandbox: needsSandbox,
      idempotency_key: retryKey,
      wait_seconds: waitSeconds,
    }),
    result: taskView,
  },
  'git.hooks': {
    startsWork: true,
    params: z.strictObject({
      workdir: z.string(),
      path: z.string(),
      call: hookCall,
      filters,
      needs_sandbox: needsSandbox,
    }),
    result: taskView,
  },
  'task.get': {
    params: z.strictObject({ task_id: taskId, wait_seconds: untilTaskNeedsCaller }),
    result: taskView,
  },
  'task.events': {
    params: z.strictObject({
      task_id: taskId,
      after_event_id: z.int().min(0).default(0),
      limit: z.int().min(1).max(500).default(100),
      wait_seconds: waitSeconds.describe('For a new event.'),
      /** Go on past the task's ending, to each apply, undo, redo and discard of its work. */
      with_work: z.boolean().optional(),
    }),
    result: correlated.extend({
      next_after_event_id: z.number(),
      has_more: z.boolean().optional(),
      events: z.array(taskEvent),
    }),
    codes: { after_event_id: 'INVALID_LIMIT', limit: 'INVALID_LIMIT' },
  },
  'task.result.read': {
    params: z.strictObject({
      task_id: taskId,
      offset_bytes: z.int().min(0).default(0),
      max_bytes: z.int().min(1).max(CHUNK_BYTES).default(REPLY_TEXT_BYTES),
    }),
    result: correlated.extend({
      offset_bytes: z.number(),
      next_offset_bytes: z.number(),
      eof: z.boolean(),
      is_running: z.boolean().optional().describe('The command may print more.'),
      text: z.string(),
    }),
    codes: { offset_bytes: 'INVALID_RESULT_OFFSET', max_bytes: 'INVALID_RESULT_LIMIT' },
  },
  'task.approval.respond': {
    params: z.strictObject({
      task_id: taskId,
      request_id: requestId,
      decision: decision.describe("One of the request's `available_decisions`."),
      granted_permission_ids: z
        .array(z.string())
        .optional()
        .describe('Grant only these of the `requested_permissions`. Omit to grant all.'),
      reason: z.string().max(4096).optional().describe('With `deny`: why, or what to do instead.'),
      /** Where only the owner approves, `serverfs tasks` sends the key from the state folder. */
      owner_key: z.string().max(256).optional(),
      wait_seconds: untilTaskNeedsCaller,
    }),
    result: resolved.extend({ note: z.string().optional() }),
    codes: { decision: 'INVALID_APPROVAL_DECISION' },
  },
  'task.question.answer': {
    params: z.strictObject({
      task_id: taskId,
      request_id: requestId,
      answers: z.array(answer).min(1).describe('One for each question.'),
      wait_seconds: untilTaskNeedsCaller,
    }),
    result: resolved,
    codes: { answers: 'INVALID_QUESTION_ANSWER' },
  },
  'task.message.send': {
    params: z.strictObject({
      task_id: taskId,
      message: words,
    }),
    result: receipt.extend({
      accepted: z.literal(true),
      queued: z.boolean().optional().describe('The agent gets it when it next starts.'),
    }),
  },
  'task.cancel': {
    params: z.strictObject({ task_id: taskId }),
    result: receipt.extend({ status: taskStatus }),
  },
  'task.list': {
    params: z.strictObject({
      workdir: z.string().optional(),
      status: z
        .enum([...taskStatus.options, 'active'])
        .optional()
        .describe('`active` is any task that has not ended.'),
      task_ids: z.array(taskId).min(1).max(MAX_QUEUED_TASKS).optional(),
      wait_seconds: waitSeconds.describe('Until one more of them ends, or any asks.'),
      id_prefix: taskId.optional(),
      /** Words that must all be in the task's entry, in any case. */
      search: z.string().max(256).optional(),
      /** Only the tasks that ran in the folders which these aliases name today. */
      within: z.array(z.string()).max(WORKDIR_SLOTS).optional(),
      limit: z.int().min(1).max(100).default(20),
      cursor: z.string().max(512).optional().describe('`next_cursor` of the page before.'),
    }),
    result: z.looseObject({
      next_cursor: z.string().nullable(),
      tasks: z.array(taskSummary),
      copies: copiesUse.optional().describe('The private copies on disk.'),
    }),
    codes: { limit: 'INVALID_LIMIT' },
  },
  'task.diff': {
    params: z.strictObject({ task_id: taskId, ...diffRequest.shape }),
    result: taskDiff,
  },
  'task.undo': {
    startsWork: true,
    params: z.strictObject({ task_id: taskId, ...undoRequest.shape }),
    result: taskUndo,
  },
  'change.list': { params: listRequest, result: changeList },
  'change.undo': {
    startsWork: true,
    params: undoRequest.omit({ filters: true }).extend({
      change_id: z.string(),
      /** The workdirs in which the caller may write, each with the caller's own filters. */
      within: z.array(z.strictObject({ alias: z.string(), filters: filterRules })),
    }),
    result: changeUndo,
  },
  'task.apply': {
    startsWork: true,
    params: z.strictObject({
      task_id: taskId,
      dry_run: z.boolean().default(false).describe('Only check and list.'),
      force: z.boolean().default(false).describe('Apply it even though it was discarded.'),
      resolutions: z.array(resolution).max(100).optional(),
      filters,
    }),
    result: taskApply,
  },
  'task.discard': {
    startsWork: true,
    params: z.strictObject({
      task_id: taskId,
      force: z.boolean().default(false).describe('Even if an agent may still run in it.'),
      filters,
    }),
    result: taskDiscard,
  },
  'task.copy': {
    params: z.strictObject({
      task_id: taskId,
      workdir: z.string(),
      /** A file tool has just written there. */
      edited: z.boolean().default(false),
    }),
    result: openedCopy,
  },
  'task.path': {
    params: z.strictObject({ task_id: taskId }),
    result: z.looseObject({ path: statePath }),
  },
  'bridge.workdirs': {
    params: z.strictObject({}),
    result: z.looseObject({
      workdirs: z.array(z.looseObject({ slot: z.int(), alias: z.string() })),
    }),
  },
  'bridge.logins': { params: z.strictObject({}), result: z.looseObject({ logins: fingerprints }) },
  'bridge.inspect': {
    params: z.strictObject({
      /** With `wait_seconds`, the reply waits until `version` differs from this. */
      after_version: z.int().optional(),
      wait_seconds: waitSeconds,
    }),
    result: inspection,
  },
} satisfies Record<string, Method>;

export type MethodName = keyof typeof METHODS;
/** What a caller passes: defaults may be left out. */
export type MethodInput<M extends MethodName> = z.input<(typeof METHODS)[M]['params']>;
/** What a handler receives: defaults are filled in. */
export type MethodParams<M extends MethodName> = z.output<(typeof METHODS)[M]['params']>;
export type MethodResult<M extends MethodName> = z.output<(typeof METHODS)[M]['result']>;

export const isMethodName = (name: string): name is MethodName => Object.hasOwn(METHODS, name);
