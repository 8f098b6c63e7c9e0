import { z } from 'zod';
import { taskView } from '../../../contract/tasks.js';

export const brief = z
  .boolean()
  .default(false)
  .describe('Leave out the manifest and empty fields. Use it unless you need those.');

/** A task as a tool returns it. With `brief`, any field but these two may be missing. */
export const shownTask = taskView.partial().required({ task_id: true, status: true });
type ShownTask = z.output<typeof shownTask>;

/** For a reply that holds a task. Listing its fields again would cost every chat tokens. */
export const taskAfterWait = shownTask
  .pick({ task_id: true, status: true })
  .optional()
  .describe('After a wait, the task as get_agent_task gives it.');

const LAST_ACTIVITY_LENGTH = 100;
const MANIFEST = ['manifest', 'manifest_sha256'];

export function showTask(task: ShownTask, isBrief: boolean): ShownTask {
  if (!isBrief) return task;
  const { task_id, status, last_activity: activity } = task;
  const kept = Object.entries({ ...task, last_activity: activity && shorten(activity) }).filter(
    ([name, value]) => !MANIFEST.includes(name) && !isEmpty(name, value),
  );
  return { task_id, status, ...Object.fromEntries(kept) };
}

/** A reply that has the task under `task` if the call waited. */
export const withShownTask = <Reply extends { readonly task?: ShownTask | undefined }>(
  reply: Reply,
  isBrief: boolean,
): { result: Reply } => ({
  result: { ...reply, ...(reply.task && { task: showTask(reply.task, isBrief) }) },
});

const isEmpty = (name: string, value: unknown): boolean =>
  value == null || value === '' || (value === false && name.endsWith('_truncated'));

function shorten(text: string): string {
  const kept = Array.from(text).slice(0, LAST_ACTIVITY_LENGTH).join('');
  return kept === text ? text : `${kept}…`;
}
