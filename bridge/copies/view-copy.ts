import type { TaskDiff } from '../../contract/changes.js';
import type { Isolation } from '../../contract/copies.js';
import type { FilterRules } from '../../contract/filters.js';
import type { TaskView } from '../../contract/tasks.js';
import type { Workspace } from '../../leases/workspace.js';
import type { CopyRow } from '../../persistence/copies.js';
import type { TaskRow } from '../../persistence/task-row.js';
import { mayShow } from '../snapshots/visibility.js';
import { applyLeftSomeOut, hasWorkWaiting, isolationOf } from './applies.js';
import { describeStrays, nameStrays } from './left-behind.js';
import type { CopyServices } from './services.js';

/** What the view of an isolated task has beyond that of another. */
export function viewCopy(services: CopyServices, task: TaskRow): Partial<TaskView> {
  if (task.copy_id === null) return {};
  const copy = services.store.copies.get(task.copy_id);
  const isolation = isolationOf(services, task.copy_id, task.task_id);
  const next_step = nextStep(services, task, copy, isolation);
  return {
    ...isolation,
    ...(copy.lacks && task.task_id === copy.copy_id && { copy_lacks: copy.lacks }),
    ...(next_step && { next_step }),
  };
}

function nextStep(
  services: CopyServices,
  { completed_at, profile, status }: TaskRow,
  copy: CopyRow,
  { applied, partly_applied, nothing_to_apply, discarded }: Isolation,
): string | undefined {
  if (partly_applied) return PARTLY_APPLIED;
  // Its error_message says to continue it.
  if (discarded && status === 'interrupted') return NO_CONTINUING;
  if (completed_at === null || discarded) return undefined;
  const keptMs = services.settings.limits.retention_seconds * 1000;
  const until = new Date(Date.parse(completed_at) + keptMs).toISOString();
  if (applied) {
    return applyLeftSomeOut(services, copy)
      ? `${SOME_LEFT_OUT} After ${until} it may be deleted.`
      : undefined;
  }
  if (profile === 'review') return STILL_ON_DISK;
  if (nothing_to_apply) return hasWorkWaiting(services, copy) ? OTHERS_NOT_APPLIED : STILL_ON_DISK;
  return `${NOT_APPLIED} After ${until} it may be deleted, applied or not.`;
}

/** Adds to an isolated task's diff what an apply would do otherwise than the diff suggests. */
export function withCopyNotes(
  services: CopyServices,
  task: TaskRow,
  workspace: Workspace,
  filters: FilterRules | undefined,
  diff: TaskDiff,
): TaskDiff {
  if (task.copy_id === null) return diff;
  const { copies } = services.store;
  const strays = nameStrays(workspace, copies.get(task.copy_id), mayShow(workspace, filters));
  const note = [diff.note, copies.tasksIn(task.copy_id).length > 1 && OTHER_TASKS].filter(Boolean);
  return {
    ...diff,
    ...(strays && { complete: false, not_covered: [...diff.not_covered, describeStrays(strays)] }),
    ...(note.length > 0 && { note: note.join(' ') }),
  };
}

const OTHER_TASKS =
  'Other tasks or commands ran in the same copy, and an apply brings their changes too. Its dry_run lists all the files.';
const NOT_APPLIED =
  'This ran in a private copy. What it changed there reaches the workdir only with apply_agent_task, and discard_agent_task drops it.';
const OTHERS_NOT_APPLIED =
  'This ran in a private copy, where the work of another task reaches the workdir only with apply_agent_task.';
const SOME_LEFT_OUT =
  'The apply left something out, which only the private copy has. apply_agent_task with dry_run names it.';
const STILL_ON_DISK =
  'This ran in a private copy. Once that is no longer needed, call discard_agent_task.';
const NO_CONTINUING =
  'Its private copy has been removed, so it cannot be continued. Submit a new task.';
const PARTLY_APPLIED =
  'Only part of this work is in the workdir, since an apply or its undo was cut short. Call apply_agent_task or undo_agent_task to finish.';
