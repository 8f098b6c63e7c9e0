import { createJournal } from '../../bridge/tasks/journal.js';
import type { ChangeUndo, UndoRequest } from '../../contract/changes.js';
import { messageOf, ServerFsError } from '../../contract/errors.js';
import { hideLogins } from '../../contract/logins.js';
import { findWorkdir } from '../../contract/policy.js';
import { isTerminal } from '../../contract/tasks.js';
import { planUnapply } from '../../copies/apply/plan-unapply.js';
import { copyOfTask, whereWorkIs, workspaceOfTask } from '../../copies/find-copy.js';
import { withCopyNote } from '../../copies/view.js';
import { diffChange } from '../../history/diff/diff.js';
import { listChanges } from '../../history/list.js';
import { workdirOfChange } from '../../history/undo/find-workdir.js';
import { findChange, planUndo, undoViewOf } from '../../history/undo/undo.js';
import type { Planned } from '../../history/write/write.js';
import { copyAt } from '../../leases/copy-at.js';
import { type Workspace, workspaceOf } from '../../leases/workspace.js';
import { DEADLINES } from '../../machines/deadlines.js';
import type { TaskRow } from '../../persistence/task-row.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { type Handler, type Root, waitForCleanup } from '../root.js';
import { runAsUndo } from '../undo-job.js';

export const diffTask: Handler<'task.diff'> = async (root, params, signal) => {
  const { task_id } = params;
  const task = await findWritingTask(root, task_id, signal);
  // A diff is read from the history, so a workdir that was restored from a backup will do.
  const workspace =
    workspaceOfTask(root, task) ?? (task.copy_id === null && originalOf(root, task, true));
  if (!workspace) throw movedAway(root, task);
  const isLive = root.supervisor.isLive(task_id);
  if (isLive && !undoViewOf(root.history, task_id)) {
    throw new ServerFsError(
      'AGENT_TASK_NOT_FINISHED',
      'the task is still starting, and has changed nothing yet. Wait for it with get_agent_task.',
    );
  }
  const limit = AbortSignal.timeout(DEADLINES.snapshotLimit);
  const atWork = isLive ? { signal: signal ? AbortSignal.any([signal, limit]) : limit } : undefined;
  const diff = await diffChange(root.history, workspace, task_id, params, atWork);
  return withCopyNote(root, task, {
    task_id,
    ...diff,
    diff: hideLogins(diff.diff, root.sandboxes.logins.all),
  });
};

export const undoTask: Handler<'task.undo'> = async (root, params, signal) => {
  const { task_id } = params;
  const task = await findWritingTask(root, task_id, signal);
  assertEnded(root, task_id);
  const workspace = writableOriginal(root, task, params.force);
  const plan = (stop: AbortSignal): Promise<Planned<ChangeUndo>> =>
    task.copy_id === null
      ? planUndo(root.history, workspace, task_id, params, stop)
      : planUnapply(root, { copy: copyOfTask(root, task), original: workspace, params }, stop);
  return {
    task_id,
    ...(await runUndo(root, workspace, { id: task_id, taskId: task_id }, params, plan)),
  };
};

export const listChangesIn: Handler<'change.list'> = ({ history, settings }, params) =>
  listChanges(history, findWorkdir(settings.workdirs, params.workdir), params);

export const undoChange: Handler<'change.undo'> = async (
  root,
  { change_id, within, ...request },
  signal,
) => {
  const change = findChange(root.history, change_id);
  if (copyAt(root.settings.stateDir, change.root)) {
    const message = 'that change is in a private copy. undo_agent_task takes back its apply.';
    throw new ServerFsError('INVALID_REQUEST', message);
  }
  if (change.kind === 'task') {
    await findWritingTask(root, change.id, signal);
    assertEnded(root, change.id);
  }
  const allowed = root.settings.workdirs.filter(({ alias }) =>
    within.some((each) => each.alias === alias),
  );
  const workdir = workdirOfChange(allowed, change, request.force);
  const { filters } = findWorkdir(within, workdir.alias);
  const workspace = workspaceOf(root.settings, assertWritable(workdir));
  const taskId = change.kind === 'task' || change.kind === 'apply' ? change.taskId : undefined;
  return runUndo(root, workspace, { id: change_id, taskId }, { ...request, filters });
};

/** `taskId` is the task whose work the change is, if any. Its events tell of the undo. */
async function runUndo(
  root: Root,
  workspace: Workspace,
  { id, taskId }: { id: string; taskId: string | undefined },
  request: UndoRequest,
  plan = (stop: AbortSignal) => planUndo(root.history, workspace, id, request, stop),
): Promise<ChangeUndo> {
  const name = request.redo ? 'redo' : 'undo';
  const reply = await runAsUndo(root, {
    name,
    taskId: id,
    isDryRun: request.dry_run,
    workspace,
    plan,
  });
  if ((reply.undone || reply.redone) && taskId && root.store.tasks.find(taskId))
    createJournal(root, taskId).workWas(reply.redone ? 'redone' : 'undone', reply.change_id);
  return reply;
}

/** The workdir that a task was submitted to, for an undo or an apply to write in. */
export function writableOriginal(root: Root, task: TaskRow, force?: boolean): Workspace {
  const workspace = originalOf(root, task, force);
  assertWritable(workspace.workdir);
  return workspace;
}

function originalOf(root: Root, task: TaskRow, force: boolean | undefined): Workspace {
  const place = {
    alias: task.workdir_alias,
    root: task.workdir_root ?? '',
    folderId: task.folder_id,
  };
  try {
    return workspaceOf(root.settings, workdirOfChange(root.settings.workdirs, place, force));
  } catch (error) {
    throw new ServerFsError('SNAPSHOT_UNAVAILABLE', messageOf(error) + whereWorkIs(root, task));
  }
}

function assertWritable(workdir: AgentWorkdir): AgentWorkdir {
  if (!workdir.readOnly) return workdir;
  throw new ServerFsError(
    'WORKDIR_READ_ONLY',
    `${workdir.alias} is read-only now, so nothing can be written there.`,
  );
}

async function findWritingTask(root: Root, id: string, signal?: AbortSignal): Promise<TaskRow> {
  const task = root.store.tasks.get(id);
  if (task.profile === 'review') {
    throw new ServerFsError(
      'SNAPSHOT_UNAVAILABLE',
      'a review changes nothing, so it has no snapshots.',
    );
  }
  if (isTerminal(task.status)) await waitForCleanup(root, id, signal);
  return task;
}

function assertEnded(root: Root, id: string): void {
  if (!root.supervisor.isLive(id)) return;
  throw new ServerFsError(
    'AGENT_TASK_NOT_FINISHED',
    'the task has not ended. Wait for it with get_agent_task, or cancel it.',
  );
}

const movedAway = (root: Root, task: TaskRow): ServerFsError =>
  new ServerFsError(
    'SNAPSHOT_UNAVAILABLE',
    `${task.workdir_alias} no longer names the folder that the task ran in.${whereWorkIs(root, task)}`,
  );
