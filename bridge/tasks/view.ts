import { z } from 'zod';
import { COMMAND_RUNTIME } from '../../contract/commands.js';
import { type TaskSummary, type TaskView, taskSummary, taskView } from '../../contract/tasks.js';
import { isIsolated } from '../../copies/find-copy.js';
import type { Store } from '../../persistence/store.js';
import type { TaskRow } from '../../persistence/task-row.js';
import { headline, jsonBytes } from './text.js';

/** The contract names the columns that callers see. A session, fingerprint or host path is not one. */
const viewFields = z.object(taskView.shape);
const summaryFields = z.object(taskSummary.shape);

const OUTCOME_BYTES = 300;
const ASKED_CHARACTERS = 400;
const NAMED_FILES = 5;
/** A request is shown whole or not at all, since it may be approved from what is shown. */
const REQUEST_BYTES = 4096;

export function viewTask(store: Store, task: TaskRow): TaskView {
  const { task_id: id, result_storage: storage } = task;
  const hasSucceeded = task.status === 'succeeded';
  const result = { storage, size_bytes: task.result_size_bytes, sha256: task.result_sha256 };
  return viewFields.parse({
    ...commonFields(store, task),
    waiting_for: store.queue.waitingFor(id),
    requested_effort: task.requested_effort ?? undefined,
    final_response_truncated: storage === 'spool',
    result: hasSucceeded ? { ...result, retrievable: storage === 'spool' } : null,
    partial_response: task.completed_at && !hasSucceeded ? task.partial_response : null,
    exit_code: task.runtime === COMMAND_RUNTIME ? task.exit_code : undefined,
    usage: task.usage_json,
    warnings: task.warnings_json ?? undefined,
    manifest: task.manifest_json,
    prompt: store.tasks.promptOf(id),
  });
}

/** A task as one row of a list: enough to tell what happened without opening it. */
export function summariseTask(store: Store, task: TaskRow): TaskSummary {
  const { check, changed_files, pending_request: request, ...common } = commonFields(store, task);
  const prompt = task.title?.endsWith('…') ? store.tasks.promptOf(task.task_id) : undefined;
  const outcome = outcomeOf(task, store.queue.waitingFor(task.task_id));
  const isShown = request && jsonBytes(request.payload) <= REQUEST_BYTES;
  return summaryFields.parse({
    ...common,
    asked: prompt && bothEndsOf(prompt),
    outcome: outcome ? headline(outcome, OUTCOME_BYTES) : undefined,
    check: check && { ...check, rounds: check.rounds.length },
    changed_files: changed_files?.slice(0, NAMED_FILES),
    pending_request_id: request?.request_id,
    pending_request: isShown ? { kind: request.kind, payload: request.payload } : undefined,
    continue_from_task_id: task.continue_from_task_id ?? undefined,
  });
}

type CommonFields = Pick<
  TaskView,
  'after_task_id' | 'isolated' | 'check' | 'changed_files' | 'pending_request'
>;

const commonFields = (store: Store, task: TaskRow): CommonFields => ({
  ...task,
  ...task.changes_json,
  after_task_id: task.after_task_id ?? undefined,
  isolated: isIsolated(task) || undefined,
  check: task.check_json ?? undefined,
  pending_request: task.pending_request_id
    ? store.requests.find(task.pending_request_id)
    : undefined,
});

function outcomeOf(task: TaskRow, waitingFor: string | undefined): string | null {
  if (waitingFor) return `Waits for ${waitingFor}.`;
  if (task.completed_at === null) return task.last_activity;
  return task.final_response ?? task.error_message ?? task.partial_response;
}

/** Prompts that begin with the same preamble differ at their end. */
function bothEndsOf(prompt: string): string {
  const characters = Array.from(prompt.trim().replaceAll(/\s+/g, ' '));
  const excess = characters.length - ASKED_CHARACTERS;
  if (excess > 0) characters.splice(ASKED_CHARACTERS / 2, excess, ' … ');
  return characters.join('');
}
