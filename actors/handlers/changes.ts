import type { PlannedUndo } from '../../bridge/snapshots/snapshots.js';
import { ServerFsError } from '../../contract/errors.js';
import { isTerminal } from '../../contract/tasks.js';
import { findWorkspace, type Workspace } from '../../leases/workspace.js';
import { DEADLINES } from '../../machines/deadlines.js';
import { type Handler, type Root, waitForCleanup } from '../root.js';
import { createUndoJob } from '../undo-job.js';

export const diffTask: Handler<'task.diff'> = async (root, params, signal) => {
  const { task_id: id } = params;
  const workspace = await findChangedWorkspace(root, id, signal);
  if (!root.supervisor.isLive(id)) return root.snapshots.diff(workspace, params);
  if (!root.snapshots.viewOf(id)) {
    throw new ServerFsError(
      'AGENT_TASK_NOT_FINISHED',
      'the task is still starting, and has changed nothing yet. Wait for it with get_agent_task.',
    );
  }
  const limit = AbortSignal.timeout(DEADLINES.snapshotLimit);
  const atWork = { signal: signal ? AbortSignal.any([signal, limit]) : limit };
  return root.snapshots.diff(workspace, params, atWork);
};

export const undoTask: Handler<'task.undo'> = async (root, params, signal) => {
  const workspace = await findChangedWorkspace(root, params.task_id, signal);
  if (root.supervisor.isLive(params.task_id)) {
    throw new ServerFsError(
      'AGENT_TASK_NOT_FINISHED',
      'the task has not ended. Wait for it with get_agent_task, or cancel it.',
    );
  }
  if (workspace.workdir.readOnly) {
    throw new ServerFsError(
      'WORKDIR_READ_ONLY',
      `${workspace.alias} is read-only now, so nothing can be restored.`,
    );
  }
  const plan = (stop: AbortSignal): Promise<PlannedUndo> =>
    root.snapshots.planUndo(workspace, params, stop);
  return new Promise((resolve, reject) => {
    const job = createUndoJob({ workspace, isDryRun: params.dry_run, plan, resolve, reject });
    root.supervisor.start('undo', job);
  });
};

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
  const workspace = findWorkspace(root.settings, task);
  if (!workspace)
    throw unavailable(`${task.workdir_alias} no longer names the folder that the task ran in`);
  return workspace;
}

const unavailable = (cause: string): ServerFsError =>
  new ServerFsError('SNAPSHOT_UNAVAILABLE', `${cause}.`);
