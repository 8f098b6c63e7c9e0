import { ServerFsError } from '../contract/errors.js';
import type { AcceptedTask } from './accepted-task.js';
import { visitCopy } from './copy-visit.js';
import type { Root } from './root.js';
import { createTaskJob } from './task-job.js';

/** Takes the lease, stores the task with `save`, and starts its actor. If it throws, none of that has happened. */
export function startTask(root: Root, task: Omit<AcceptedTask, 'lease'>, save: () => void): void {
  const { settings, store, supervisor } = root;
  const id = task.row.task_id;
  const { copy, submission, workspace } = task;
  const lease = submission.profile === 'review' && !copy ? undefined : workspace.acquireLease(id);
  const visit = copy && visitCopy(root, { ...task, lease }, copy);
  const isFirst = copy?.copy_id === id;
  try {
    const job = createTaskJob(root, { ...task, lease }, visit);
    if (!supervisor.admitTask()) {
      throw new ServerFsError(
        'AGENT_TASK_LIMIT_REACHED',
        `${settings.limits.max_active_tasks} tasks are running, which is the limit. Wait for one to end, or cancel one.`,
      );
    }
    if (!isFirst) visit?.knock();
    store.commitToDisk(() => {
      save();
      if (isFirst) store.copies.insert(copy);
    });
    if (isFirst) visit?.knock();
    supervisor.start('task', job);
  } catch (error) {
    void visit?.leave();
    lease?.release();
    throw error;
  }
}
