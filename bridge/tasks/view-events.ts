import { REPLY_TEXT_BYTES } from '../../contract/limits.js';
import type { MethodParams, MethodResult } from '../../contract/methods.js';
import type { TaskEvent } from '../../contract/tasks.js';
import type { Store } from '../../persistence/store.js';
import type { TaskRow } from '../../persistence/task-row.js';
import { jsonBytes } from './text.js';

export function viewEvents(
  store: Store,
  { task_id, correlation_id }: TaskRow,
  { after_event_id, limit, with_work }: MethodParams<'task.events'>,
): MethodResult<'task.events'> {
  const events: TaskEvent[] = [];
  let bytes = 0;
  let hasMore = false;
  for (const { payload_json: payload, ...row } of store.events.after(task_id, after_event_id)) {
    if (!with_work && row.event_type.startsWith('work.')) continue;
    const event = { schema_version: 1, task_id, correlation_id, ...row, payload };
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
