import type { TaskUndo } from '../../contract/changes.js';
import { ServerFsError } from '../../contract/errors.js';
import type { MethodParams } from '../../contract/methods.js';
import type { Workspace } from '../../leases/workspace.js';
import type { CopyRow } from '../../persistence/copies.js';
import { OTHERS_NOTE } from '../snapshots/move-task.js';
import type { Planned } from '../snapshots/snapshots.js';
import { type Apply, appliesOf, appliesOfTask } from './applies.js';
import type { CopyServices } from './services.js';

interface UnapplyRequest {
  readonly copy: CopyRow;
  readonly original: Workspace;
  readonly params: MethodParams<'task.undo'>;
}

/** To undo an isolated task is to undo the apply that brought its work into the workdir. */
export async function planUnapply(
  services: CopyServices,
  { copy, original, params }: UnapplyRequest,
  signal: AbortSignal,
): Promise<Planned<TaskUndo>> {
  const { task_id, redo } = params;
  const own = appliesOfTask(services, copy, task_id);
  const goal = redo ? 'applied' : 'undone';
  const inOrder = redo ? own : own.toReversed();
  const apply = inOrder.find(({ state }) => state !== goal) ?? inOrder.at(-1);
  if (!apply) {
    throw new ServerFsError(
      'AGENT_TASK_NOT_APPLIED',
      "the workdir has none of this isolated task's work, so there is nothing to take back. discard_agent_task drops the copy with all that was done in it.",
    );
  }
  const applies = appliesOf(services, copy);
  const tasks = services.store.copies.tasksIn(copy.copy_id);
  const index = applies.findIndex(({ key }) => key === apply.key);
  // Each apply builds on the one before, so they come and go in order.
  const inTheWay: Apply | undefined = redo
    ? applies.slice(0, index).find(({ state }) => state !== 'applied')
    : applies.slice(index + 1).findLast(({ state }) => state !== 'undone');
  if (inTheWay) {
    throw new ServerFsError(
      'UNDO_CONFLICT',
      `nothing was changed, because its copy was applied more than once. First ${redo ? 'redo' : 'undo'} ${tasks[inTheWay.taskCount - 1]}.`,
    );
  }

  const planned = await services.snapshots.planUndo(
    original,
    { ...params, task_id: apply.key },
    signal,
  );
  const brought = tasks.slice(applies[index - 1]?.taskCount ?? 0, apply.taskCount).length;
  const note = [
    brought > 1 && `This covers all ${brought} tasks whose work was applied together.`,
    apply !== inOrder.at(-1) &&
      `This task was applied more than once. Call again to ${redo ? 'redo the next apply' : 'undo the apply before'}.`,
    redo && !planned.reply.complete && MERGE_INSTEAD,
    planned.reply.note?.replace(OTHERS_NOTE, ''),
  ].filter(Boolean);
  const reply = { ...planned.reply, task_id, ...(note.length > 0 && { note: note.join(' ') }) };
  return { ...planned, reply };
}

const MERGE_INSTEAD =
  'What is left alone counts as applied all the same. To merge it, undo this and then call apply_agent_task.';
