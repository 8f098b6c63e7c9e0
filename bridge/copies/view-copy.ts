import type { TaskView } from '../../contract/tasks.js';
import type { TaskRow } from '../../persistence/task-row.js';
import { isolationOf } from './applies.js';
import type { CopyServices } from './services.js';

/** What the view of an isolated task has beyond that of another. */
export function viewCopy(services: CopyServices, task: TaskRow): Partial<TaskView> {
  if (task.copy_id === null) return {};
  const copy = services.store.copies.get(task.copy_id);
  const isolation = isolationOf(services, task.copy_id, task.task_id);
  const isOpen = task.completed_at !== null && !isolation.applied && !isolation.discarded;
  return {
    ...isolation,
    ...(copy.lacks !== null && task.task_id === copy.copy_id && { copy_lacks: copy.lacks }),
    ...(isOpen && { next_step: task.profile === 'review' ? STILL_ON_DISK : NOT_APPLIED }),
    ...(isolation.partly_applied && { next_step: PARTLY_APPLIED }),
  };
}

const NOT_APPLIED =
  'This ran in a private copy, so the workdir has none of its changes. Call apply_agent_task or discard_agent_task.';
const STILL_ON_DISK =
  'This ran in a private copy. Once that is no longer needed, call discard_agent_task.';
const PARTLY_APPLIED =
  'Only part of this work is in the workdir, since an apply or its undo was cut short. Call apply_agent_task or undo_agent_task to finish.';
