import { createJournal } from '../../bridge/tasks/journal.js';
import type { ChangeUndo } from '../../contract/changes.js';
import { isDiscarded } from '../../copies/view.js';
import type { Handler, Root } from '../root.js';
import { undoChange, undoTask } from './changes.js';
import { applyTask, discardTask } from './copies.js';

/** The handlers that act on a finished task's work. Each adds what it did to that task's events. */
export const WORK_HANDLERS: {
  readonly [M in 'task.apply' | 'task.undo' | 'task.discard' | 'change.undo']: Handler<M>;
} = {
  async 'task.apply'(root, params, signal) {
    const reply = await applyTask(root, params, signal);
    if (reply.applied) note(root, params.task_id, 'work.applied', reply.change_id);
    return reply;
  },
  'task.undo': async (root, params, signal) =>
    noteUndo(root, params.task_id, await undoTask(root, params, signal)),
  async 'change.undo'(root, params, signal) {
    const reply = await undoChange(root, params, signal);
    const { kind, taskId } = root.history.changes.get(params.change_id) ?? {};
    const isOfTask =
      taskId && (kind === 'task' || kind === 'apply') && root.store.tasks.find(taskId);
    return isOfTask ? noteUndo(root, taskId, reply) : reply;
  },
  async 'task.discard'(root, params, signal) {
    const { copy_id: id } = root.store.tasks.get(params.task_id);
    const wasDiscarded = id !== null && isDiscarded(root.store.copies.get(id));
    const reply = await discardTask(root, params, signal);
    if (!wasDiscarded) note(root, params.task_id, 'work.discarded');
    return reply;
  },
};

function noteUndo<Reply extends ChangeUndo>(root: Root, taskId: string, reply: Reply): Reply {
  const type = reply.redone ? 'work.redone' : 'work.undone';
  if (reply.undone || reply.redone) note(root, taskId, type, reply.change_id);
  return reply;
}

/** The task's `updated_at` moves too, which makes a press on an older view of it stale. */
function note(root: Root, taskId: string, type: string, change_id?: string | null): void {
  createJournal(root, taskId).note(() => {
    root.store.tasks.touch(taskId);
    root.store.events.append(taskId, type, { change_id });
  });
}
