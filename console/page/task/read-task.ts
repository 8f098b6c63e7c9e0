import type { TaskEvent, TaskView } from '../../../contract/tasks.js';
import { ask } from '../bridge/server.js';

export interface LoadedTask {
  readonly task: TaskView;
  readonly path: readonly string[];
  readonly events: readonly TaskEvent[];
  /** Whether it had an actor just before `path` was read. If not, that is the whole path. */
  readonly isLive: boolean;
}

/** Of the events, only those after the `known` ones are asked for. */
export async function readTask(
  task_id: string,
  known: readonly TaskEvent[],
  signal: AbortSignal,
): Promise<LoadedTask> {
  const { children } = await ask('bridge.inspect', {}, signal);
  const { path } = await ask('task.path', { task_id }, signal);
  const task = await ask('task.get', { task_id }, signal);
  let events = known;
  for (let hasMore = true; hasMore; ) {
    const params = {
      task_id,
      after_event_id: events.at(-1)?.event_id,
      limit: 500,
      with_work: true,
    };
    const page = await ask('task.events', params, signal);
    if (page.events.length > 0) events = [...events, ...page.events];
    hasMore = page.has_more ?? false;
  }
  return { task, path, events, isLive: children.some(({ id, live }) => live && id === task_id) };
}
