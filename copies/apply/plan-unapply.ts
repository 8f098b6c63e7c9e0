import type { ChangeUndo } from '../../contract/changes.js';
import { ServerFsError } from '../../contract/errors.js';
import type { MethodParams } from '../../contract/methods.js';
import type { Change } from '../../history/store/changes.js';
import { joinNotes } from '../../history/summary.js';
import { planUndo } from '../../history/undo/undo.js';
import type { Planned } from '../../history/write/write.js';
import type { CopyRow } from '../../persistence/copies.js';
import type { Folder } from '../../settings/settings.js';
import { type Apply, appliesOf, canFollow, recordAt } from '../records.js';
import type { CopyServices } from '../services.js';

/** To undo an isolated task is to undo the apply that brought its work into the workdir. */
export async function planUnapply(
  services: CopyServices,
  {
    copy,
    original,
    params,
  }: { copy: CopyRow; original: Folder; params: MethodParams<'task.undo'> },
  signal: AbortSignal,
): Promise<Planned<ChangeUndo>> {
  const { task_id, redo } = params;
  const position = services.store.copies.tasksIn(copy.copy_id).indexOf(task_id);
  const covering = appliesOf(services, copy).filter(({ taskCount }) => position < taskCount);
  const movable = covering.filter(({ state }) => state !== (redo ? 'applied' : 'undone'));
  // With no task between them, two applies are both this task's.
  const own = movable.filter(({ taskCount }) => taskCount === movable[0]?.taskCount);
  const next = redo ? own.findLast((apply) => canFollow(services, copy, apply)) : undefined;
  const apply = next ?? own.at(-1) ?? covering.at(-1);
  if (!apply) {
    throw new ServerFsError(
      'AGENT_TASK_NOT_APPLIED',
      "the workdir has none of this isolated task's work, so there is nothing to take back. discard_agent_task drops the copy with all that was done in it.",
    );
  }
  const planned = await planUndo(services.history, original, apply.id, params, signal);
  const together = apply.taskCount - tasksBefore(services, copy, apply);
  const notes = joinNotes([
    together > 1 && `This covers ${together} tasks and commands that were applied together.`,
    !redo &&
      own.length > 1 &&
      'This task was applied more than once. Call again to undo the apply before.',
    planned.reply.note,
  ]);
  return { ...planned, reply: { ...planned.reply, ...notes } };
}

/** How many tasks had been brought by the apply that this one built on. */
function tasksBefore(services: CopyServices, copy: CopyRow, { index }: Apply): number {
  const sourceOf = (at: number): Change | undefined =>
    recordAt(services, copy.copy_id, `source${at}`);
  const base = sourceOf(index)?.before?.tree;
  const earlier = copy.applies_json.slice(0, index);
  return earlier.findLast((_, at) => sourceOf(at)?.after?.tree === base) ?? 0;
}
