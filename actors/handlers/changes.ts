import { copyOfTask, whereWorkIs, workspaceOfTask } from '../../bridge/copies/find-copy.js';
import { planUnapply } from '../../bridge/copies/plan-unapply.js';
import { withCopyNotes } from '../../bridge/copies/view-copy.js';
import type { TaskDiff } from '../../contract/changes.js';
import { ServerFsError } from '../../contract/errors.js';
import { isTerminal } from '../../contract/tasks.js';
import { findWorkspace, type Workspace } from '../../leases/workspace.js';
import { DEADLINES } from '../../machines/deadlines.js';
import type { TaskRow } from '../../persistence/task-row.js';
import { type Handler, type Root, waitForCleanup } from '../root.js';
import { runAsUndo } from '../undo-job.js';

export const diffTask: Handler<'task.diff'> = async (root, params, signal) => {
  const { task_id: id } = params;
  const workspace = await findChangedWorkspace(root, id, signal);
  const task = root.store.tasks.get(id);
  const withNotes = (diff: TaskDiff): TaskDiff =>
    withCopyNotes(root, task, workspace, params.filters, diff);
  if (!root.supervisor.isLive(id)) return withNotes(await root.snapshots.diff(workspace, params));
  if (!root.snapshots.viewOf(id)) {
    throw new ServerFsError(
      'AGENT_TASK_NOT_FINISHED',
      'the task is still starting, and has changed nothing yet. Wait for it with get_agent_task.',
    );
  }
  const limit = AbortSignal.timeout(DEADLINES.snapshotLimit);
  const atWork = { signal: signal ? AbortSignal.any([signal, limit]) : limit };
  return withNotes(await root.snapshots.diff(workspace, params, atWork));
};

export const undoTask: Handler<'task.undo'> = async (root, params, signal) => {
  const task = root.store.tasks.get(params.task_id);
  await findChangedWorkspace(root, task.task_id, signal);
  if (root.supervisor.isLive(task.task_id)) {
    throw new ServerFsError(
      'AGENT_TASK_NOT_FINISHED',
      'the task has not ended. Wait for it with get_agent_task, or cancel it.',
    );
  }
  const workspace = writableOriginal(root, task);
  return runAsUndo(root.supervisor, {
    name: 'undo',
    taskId: task.task_id,
    isDryRun: params.dry_run,
    leases: [() => workspace.acquireLease()],
    plan: (stop) =>
      task.copy_id === null
        ? root.snapshots.planUndo(workspace, params, stop)
        : planUnapply(root, { copy: copyOfTask(root, task), original: workspace, params }, stop),
  });
};

/** The workdir that a task was submitted to, for an undo or an apply to write in. */
export function writableOriginal(root: Root, task: TaskRow): Workspace {
  const workspace = findWorkspace(root.settings, task);
  if (!workspace) throw movedAway(root, task);
  if (!workspace.workdir.readOnly) return workspace;
  throw new ServerFsError(
    'WORKDIR_READ_ONLY',
    `${workspace.alias} is read-only now, so nothing can be written there.`,
  );
}

async function findChangedWorkspace(
  root: Root,
  id: string,
  signal?: AbortSignal,
): Promise<Workspace> {
  const task = root.store.tasks.get(id);
  if (task.profile === 'review')
    throw unavailable('a review changes nothing, so it has no snapshots');
  if (!root.settings.features.has('snapshots'))
    throw unavailable('the Bridge keeps snapshots only with --extras (SERVERFS_EXTRA_TOOLS)');
  if (isTerminal(task.status)) await waitForCleanup(root, id, signal);
  const workspace = workspaceOfTask(root, task);
  if (!workspace) throw movedAway(root, task);
  return workspace;
}

const movedAway = (root: Root, task: TaskRow): ServerFsError =>
  unavailable(
    `${task.workdir_alias} no longer names the folder that the task ran in`,
    whereWorkIs(root, task),
  );

const unavailable = (cause: string, more = ''): ServerFsError =>
  new ServerFsError('SNAPSHOT_UNAVAILABLE', `${cause}.${more}`);
