import { holdOverlaps } from '../../bridge/leases/overlaps.js';
import { ranIn } from '../../bridge/tasks/placement.js';
import { ServerFsError } from '../../contract/errors.js';
import { isTerminal } from '../../contract/tasks.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { type Handler, isLive, type Root, waitForCleanup } from '../root.js';

export const diffTask: Handler<'task.diff'> = async (root, params, signal) =>
  root.snapshots.diff(await findChangedWorkdir(root, params.task_id, signal), params);

export const undoTask: Handler<'task.undo'> = async (root, params, signal) => {
  const workdir = await findChangedWorkdir(root, params.task_id, signal);
  if (workdir.readOnly) {
    throw new ServerFsError(
      'WORKDIR_READ_ONLY',
      `${workdir.alias} is read-only now, so nothing can be restored.`,
    );
  }
  const release = holdOverlaps(root.settings, workdir);
  return root.snapshots.undo(workdir, params).finally(release);
};

async function findChangedWorkdir(
  root: Root,
  id: string,
  signal?: AbortSignal,
): Promise<AgentWorkdir> {
  const task = root.store.tasks.get(id);
  if (task.profile === 'review')
    throw unavailable('a review changes nothing, so it has no snapshots');
  if (!root.settings.extras)
    throw unavailable('the Bridge keeps snapshots only with --extras (SERVERFS_EXTRA_TOOLS)');
  if (isTerminal(task.status)) await waitForCleanup(root, id, signal);
  if (isLive(root, id)) {
    throw new ServerFsError(
      'AGENT_TASK_NOT_FINISHED',
      'the task has not ended. Wait for it with get_agent_task, or cancel it.',
    );
  }
  const workdir = root.settings.workdirs.find((candidate) => ranIn(task, candidate));
  if (!workdir)
    throw unavailable(`${task.workdir_alias} no longer names the folder that the task ran in`);
  return workdir;
}

const unavailable = (cause: string): ServerFsError =>
  new ServerFsError('SNAPSHOT_UNAVAILABLE', `${cause}.`);
