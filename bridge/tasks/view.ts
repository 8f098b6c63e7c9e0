import { REPLY_TEXT_BYTES } from '../../contract/limits.js';
import type { MethodParams, MethodResult } from '../../contract/methods.js';
import type { TaskEvent, TaskView } from '../../contract/tasks.js';
import type { Store } from '../../persistence/store.js';
import type { TaskRow } from '../../persistence/task-row.js';
import { isIsolated } from './place-task.js';
import { jsonBytes } from './text.js';

/** A task as callers see it. Its provider session, fingerprint and host path stay private. */
export function viewTask(store: Store, task: TaskRow): TaskView {
  const isSpooled = task.result_storage === 'spool';
  const hasSucceeded = task.status === 'succeeded';
  const waiting_for = store.queue.waitingFor(task.task_id);
  const prompt = store.tasks.promptOf(task.task_id);
  const pending = task.pending_request_id && store.requests.find(task.pending_request_id);
  return {
    task_id: task.task_id,
    status: task.status,
    ...(waiting_for && { waiting_for }),
    runtime: task.runtime,
    workdir_alias: task.workdir_alias,
    workdir_slot: task.workdir_slot,
    relative_cwd: task.relative_cwd,
    profile: task.profile,
    requested_model: task.requested_model,
    ...(task.requested_effort !== null && { requested_effort: task.requested_effort }),
    created_at: task.created_at,
    started_at: task.started_at,
    updated_at: task.updated_at,
    completed_at: task.completed_at,
    deadline_at: task.deadline_at,
    continue_from_task_id: task.continue_from_task_id,
    ...(task.after_task_id && { after_task_id: task.after_task_id }),
    ...(isIsolated(task) && { isolated: true }),
    ...(task.check_json && { check: task.check_json }),
    ...task.changes_json,
    correlation_id: task.correlation_id,
    idempotency_key: task.idempotency_key,
    final_response: task.final_response,
    final_response_truncated: isSpooled,
    result: hasSucceeded
      ? {
          storage: task.result_storage,
          size_bytes: task.result_size_bytes,
          sha256: task.result_sha256,
          retrievable: isSpooled,
        }
      : null,
    error_code: task.error_code,
    error_message: task.error_message,
    partial_response: task.completed_at && !hasSucceeded ? task.partial_response : null,
    last_activity: task.last_activity,
    last_activity_at: task.last_activity_at,
    usage: task.usage_json,
    ...(task.warnings_json && { warnings: task.warnings_json }),
    pending_request_id: task.pending_request_id,
    ...(pending && { pending_request: pending }),
    manifest: task.manifest_json,
    manifest_sha256: task.manifest_sha256,
    ...(prompt && { prompt }),
  };
}

export function viewEvents(
  store: Store,
  { task_id, correlation_id }: TaskRow,
  { after_event_id, limit, with_work }: MethodParams<'task.events'>,
): MethodResult<'task.events'> {
  const events: TaskEvent[] = [];
  let bytes = 0;
  let hasMore = false;
  for (const row of store.events.after(task_id, after_event_id)) {
    const { event_id, event_type, payload_json: payload, created_at } = row;
    if (!with_work && event_type.startsWith('work.')) continue;
    const event = {
      schema_version: 1,
      event_id,
      task_id,
      correlation_id,
      event_type,
      payload,
      created_at,
    };
    bytes += jsonBytes(event);
    hasMore = events.length === limit || (events.length > 0 && bytes > REPLY_TEXT_BYTES);
    if (hasMore) break;
    events.push(event);
  }
  return {
    correlation_id,
    next_after_event_id: events.at(-1)?.event_id ?? after_event_id,
    has_more: hasMore,
    events,
  };
}
