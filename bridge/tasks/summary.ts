// A task as one row of a list: enough to tell what happened without opening it.
import type { TaskSummary } from '../../contract/tasks.js';
import type { Store } from '../../persistence/store.js';
import type { TaskRow } from '../../persistence/task-row.js';
import { isIsolated } from './place-task.js';
import { headline, jsonBytes } from './text.js';

const OUTCOME_BYTES = 300;
const ASKED_CHARACTERS = 400;
const NAMED_FILES = 5;
/** A request is shown whole or not at all, since it may be approved from what is shown. */
const REQUEST_BYTES = 4096;

/** What a row has beyond the columns that every listing reads. */
export function summariseTask(store: Store, task: TaskRow): Partial<TaskSummary> {
  const { task_id: id, check_json: check, changes_json: changes } = task;
  const prompt = task.title?.endsWith('…') ? store.tasks.promptOf(id) : undefined;
  const request = task.pending_request_id && store.requests.find(task.pending_request_id);
  const outcome = outcomeOf(task, store.queue.waitingFor(id));
  return {
    ...(prompt && { asked: bothEndsOf(prompt) }),
    ...(outcome && { outcome: headline(outcome, OUTCOME_BYTES) }),
    ...(check && {
      check: { name: check.name, passed: check.passed, rounds: check.rounds.length },
    }),
    ...(changes && { ...changes, changed_files: changes.changed_files.slice(0, NAMED_FILES) }),
    ...(request && { pending_request_id: request.request_id }),
    ...(request &&
      jsonBytes(request.payload) <= REQUEST_BYTES && {
        pending_request: { kind: request.kind, payload: request.payload },
      }),
    ...(task.continue_from_task_id && { continue_from_task_id: task.continue_from_task_id }),
    ...(task.after_task_id && { after_task_id: task.after_task_id }),
    ...(isIsolated(task) && { isolated: true }),
  };
}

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
