import { createJournal } from '../../bridge/tasks/journal.js';
import { COMMAND_RUNTIME } from '../../contract/commands.js';
import type { TaskApply } from '../../contract/copies.js';
import { ServerFsError } from '../../contract/errors.js';
import { isTerminal } from '../../contract/tasks.js';
import { planApply } from '../../copies/apply/plan-apply.js';
import { assertWhole, copyOfTask } from '../../copies/find-copy.js';
import { followLoans } from '../../copies/loans.js';
import { lendersOf } from '../../copies/mounts.js';
import { isDiscarded } from '../../copies/view.js';
import { filesOf } from '../../copies/work.js';
import { findWorkspace } from '../../leases/workspace.js';
import type { CopyRow } from '../../persistence/copies.js';
import { timestamp } from '../../persistence/sql.js';
import type { TaskRow } from '../../persistence/task-row.js';
import { actorIdOf, sendToCopy, wakeCopies } from '../copy-job.js';
import { type Handler, type Root, waitForCleanup } from '../root.js';
import { runAsUndo } from '../undo-job.js';
import { writableOriginal } from './changes.js';

export const applyTask: Handler<'task.apply'> = async (root, params, signal) => {
  const { store } = root;
  const task = store.tasks.get(params.task_id);
  await waitUntilPacked(root, task, signal);
  const { copy_id: id } = await idleCopy(root, task, signal);
  const original = writableOriginal(root, task, params.force);
  store.copies.update(id, { acted_at: timestamp() });

  const merge = (): Promise<TaskApply> =>
    runAsUndo(root, {
      name: 'apply',
      taskId: task.task_id,
      isDryRun: params.dry_run,
      workspace: original,
      plan: (stop) => planApply(root, { copy: store.copies.get(id), original, params }, stop),
    });
  const reply = await new Promise<TaskApply>((resolve, reject) => {
    let merging: Promise<TaskApply> | undefined;
    const run = (): Promise<TaskApply> => (merging = merge());
    // Once the merge has begun, its own actor answers, even if the Bridge stops.
    sendToCopy(root, id, { type: 'apply', takesDiscarded: params.force, run })
      .finally(() => merging && resolve(merging))
      .catch(reject);
  });
  if (reply.applied) createJournal(root, task.task_id).workWas('applied', reply.change_id);
  return reply;
};

export const discardTask: Handler<'task.discard'> = async (root, { task_id, force }, signal) => {
  const task = root.store.tasks.get(task_id);
  if (task.runtime === COMMAND_RUNTIME && task.copy_id !== null) {
    throw new ServerFsError(
      'INVALID_REQUEST',
      `that was a command in the copy of ${task.copy_id}, and needs no discard. To drop that task's work, discard that task.`,
    );
  }
  const copy = await idleCopy(root, task, signal);
  const reply = { task_id, discarded: true, freed_bytes: 0 } as const;
  if (isDiscarded(copy)) {
    // A full disk may have kept it from being packed.
    wakeCopies(root, [], true);
    return { ...reply, note: 'It was discarded already.' };
  }
  await sendToCopy(root, copy.copy_id, { type: 'discard', despiteMarker: force });
  createJournal(root, task_id).workWas('discarded');
  const until = timestamp(root.settings.limits.retention_seconds * 1000);
  const note = `Its work is kept until ${until}: apply_agent_task with force: true applies it, and a task with in_copy_of brings the copy back.`;
  return { ...reply, freed_bytes: copy.size_bytes, ...(copy.state === 'ready' && { note }) };
};

/** Tells a server's file tools where a copy lies. They take its lease themselves, to write. */
export const openCopy: Handler<'task.copy'> = async (root, { task_id, workdir, edited }) => {
  const task = root.store.tasks.get(task_id);
  const copy = copyOfTask(root, task);
  const original = task.workdir_alias === workdir ? findWorkspace(root.settings, task) : undefined;
  if (!original) {
    const message = `workdir: that task's private copy is not of the folder that ${workdir} names.`;
    throw new ServerFsError('INVALID_REQUEST', message);
  }
  if (edited) {
    root.store.copies.update(copy.copy_id, {
      is_edited: 1,
      is_untouched: 0,
      acted_at: timestamp(),
    });
    root.store.tasks.touch(task_id);
  } else assertWhole(copy);
  const lenders = lendersOf(root.settings.stateDir, copy, original);
  const loans = (await followLoans(root, copy.copy_id)).layout_json?.loans ?? [];
  return { root: filesOf(root, copy).root, lenders, lent: loans.map(({ path }) => path) };
};

/** A discard answers before its copy is packed, and the copy takes no other order until it is. */
export async function waitUntilPacked(
  root: Root,
  task: TaskRow,
  signal?: AbortSignal,
): Promise<void> {
  const { copy_id: id, state } = copyOfTask(root, task);
  if (state === 'discarded') await waitForCleanup(root, actorIdOf(id), signal);
}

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
