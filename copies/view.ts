// What replies say of a task's private copy.
import type { TaskDiff } from '../contract/changes.js';
import { COMMAND_RUNTIME } from '../contract/commands.js';
import type { Isolation } from '../contract/copies.js';
import type { TaskView } from '../contract/tasks.js';
import { joinNotes } from '../history/summary.js';
import type { CopyRow } from '../persistence/copies.js';
import type { TaskRow } from '../persistence/task-row.js';
import { appliesOf, lastInForce } from './records.js';
import type { CopyServices } from './services.js';

export const isDiscarded = ({ state }: CopyRow): boolean =>
  state !== 'preparing' && state !== 'ready';

/** A command only visits a copy, so it says whose that is, and nothing of the work there. */
export function isolationOf(
  services: CopyServices,
  { task_id, copy_id, runtime }: Pick<TaskRow, 'task_id' | 'copy_id' | 'runtime'>,
): Isolation {
  if (copy_id === null) return {};
  const place = { isolated: true, ...(copy_id !== task_id && { in_copy_of: copy_id }) };
  if (runtime === COMMAND_RUNTIME) return place;
  const copy = services.store.copies.get(copy_id);
  const position = services.store.copies.tasksIn(copy_id).indexOf(task_id);
  const isPartial = appliesOf(services, copy).some(({ state }) => state === 'partial');
  const wasApplied = position < (lastInForce(services, copy)?.taskCount ?? 0);
  return {
    ...place,
    applied: wasApplied && !copy.is_edited,
    ...(wasApplied && copy.is_edited === 1 && { edited_since_apply: true }),
    ...(copy.is_untouched === 1 && { nothing_to_apply: true }),
    ...(isPartial && { partly_applied: true }),
    discarded: isDiscarded(copy),
  };
}

/** What the view of an isolated task has beyond that of another. */
export function viewCopy(services: CopyServices, task: TaskRow): Partial<TaskView> {
  const isolation = isolationOf(services, task);
  if (task.copy_id === null || task.runtime === COMMAND_RUNTIME) return isolation;
  const copy = services.store.copies.get(task.copy_id);
  const next_step = nextStep(task, isolation);
  // An apply or a discard takes all the work in the copy, so anybody's work there dates the view.
  const times = services.store.copies
    .tasksIn(copy.copy_id)
    .map((id) => services.store.tasks.get(id).updated_at);
  return {
    ...isolation,
    updated_at: times.toSorted().at(-1),
    ...(copy.lacks && task.task_id === copy.copy_id && { copy_lacks: copy.lacks }),
    ...(next_step && { next_step }),
  };
}

function nextStep({ completed_at, status }: TaskRow, isolation: Isolation): string | undefined {
  if (isolation.partly_applied) return PARTLY_APPLIED;
  // Its error_message says to continue it.
  if (isolation.discarded && status === 'interrupted') return NO_CONTINUING;
  if (completed_at === null || isolation.discarded || isolation.applied) return undefined;
  return isolation.nothing_to_apply ? STILL_ON_DISK : NOT_APPLIED;
}

export function withCopyNote(
  { store }: CopyServices,
  { copy_id: id }: TaskRow,
  diff: TaskDiff,
): TaskDiff {
  if (id === null) return diff;
  const hasOthers = store.copies.tasksIn(id).length > 1 || store.copies.get(id).is_edited === 1;
  const notes = [diff.note, !diff.complete && IGNORED_TOO, hasOthers && OTHER_TASKS];
  return { ...diff, ...joinNotes(notes) };
}

const IGNORED_TOO =
  'An apply also brings ignored files, apart from dependencies and caches, and its undo takes them back. Give one as `path` to see it.';
const OTHER_TASKS =
  'Others worked in the same copy, and an apply brings their changes too. Its dry_run lists all the files.';
const NOT_APPLIED =
  'This ran in a private copy. The work there reaches the workdir only with apply_agent_task, and is kept until discard_agent_task drops it.';
const STILL_ON_DISK =
  'This ran in a private copy. Once that is no longer needed, call discard_agent_task.';
const NO_CONTINUING =
  'Its private copy has been discarded, so it cannot be continued. Submit a new task.';
const PARTLY_APPLIED =
  'Only part of this work is in the workdir, since an apply or its undo was cut short. Call apply_agent_task or undo_agent_task to finish.';
