import { isDiscarded } from '../../bridge/copies/applies.js';
import { copyOfTask, discarded, workspaceOfTask } from '../../bridge/copies/find-copy.js';
import { planApply } from '../../bridge/copies/plan-apply.js';
import { planDiscard } from '../../bridge/copies/plan-discard.js';
import { ServerFsError } from '../../contract/errors.js';
import { isTerminal } from '../../contract/tasks.js';
import { copyWorkspace, isCopyMarked, leaseCopy } from '../../leases/copy-workspace.js';
import type { CopyRow } from '../../persistence/copies.js';
import type { TaskRow } from '../../persistence/task-row.js';
import { type Handler, type Root, waitForCleanup } from '../root.js';
import { spareCopy } from '../tidy-copies.js';
import { runAsUndo } from '../undo-job.js';
import { writableOriginal } from './changes.js';

export const applyTask: Handler<'task.apply'> = async (root, params, signal) => {
  const { stateDir } = root.settings;
  const task = root.store.tasks.get(params.task_id);
  const found = await idleCopy(root, task, signal);
  if (isDiscarded(found) && !params.force) {
    throw discarded('If it had any work, force: true applies what was stored of it.');
  }
  spareCopy(root, found.copy_id);
  const original = writableOriginal(root, task);
  const workspace = copyWorkspace(original, stateDir, found);
  return runAsUndo(root.supervisor, {
    name: 'apply',
    taskId: task.task_id,
    isDryRun: params.dry_run,
    // The copy's lease keeps it still while it is read.
    leases: [
      ...(isDiscarded(found) ? [] : [() => leaseCopy(stateDir, found.copy_id)]),
      () => original.acquireLease(),
    ],
    plan: (stop) =>
      planApply(root, { copy: copyOfTask(root, task), original, workspace, params }, stop),
  });
};

export const discardTask: Handler<'task.discard'> = async (root, params, signal) => {
  const { stateDir } = root.settings;
  const task = root.store.tasks.get(params.task_id);
  const { copy_id: id, state } = await idleCopy(root, task, signal);
  if (state === 'gone') {
    return { task_id: task.task_id, discarded: true, freed_bytes: 0, note: 'It was gone already.' };
  }
  const workspace = workspaceOfTask(root, task);
  const mustAsk = workspace && !params.force && isCopyMarked(stateDir, id);
  return runAsUndo(root.supervisor, {
    name: 'discard',
    taskId: task.task_id,
    isDryRun: false,
    leases: [() => (mustAsk ? workspace.acquireLease() : leaseCopy(stateDir, id))],
    plan: (stop) => planDiscard(root, { copy: copyOfTask(root, task), workspace, params }, stop),
  });
};

/** The task's copy, once no task is at work there. */
async function idleCopy(
  root: Root,
  task: TaskRow,
  signal: AbortSignal | undefined,
): Promise<CopyRow> {
  const latest = root.store.copies.tasksIn(copyOfTask(root, task).copy_id).at(-1) ?? task.task_id;
  if (isTerminal(root.store.tasks.get(latest).status)) await waitForCleanup(root, latest, signal);
  if (!root.supervisor.isLive(latest)) return copyOfTask(root, task);
  throw new ServerFsError(
    'AGENT_TASK_NOT_FINISHED',
    `${latest} is still at work in the private copy. Wait for it with get_agent_task, or cancel it.`,
  );
}
