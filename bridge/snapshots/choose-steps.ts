// Decides which paths an undo or a redo of a task takes care of, given what has run before.
import { ServerFsError } from '../../contract/errors.js';
import type { Journal, LeftAlone } from './journal.js';
import { isContainer, type MovePlan, planMove } from './move/plan-move.js';
import type { Site, Step } from './move/site.js';
import { isAmong, reversed, selectSteps, undoing } from './move/steps.js';
import type { LastMove } from './records.js';
import { nameSome, sparedIn } from './reply.js';
import type { TaskChanges } from './task-changes.js';
import { mayCopy, type PathTest } from './visibility.js';

export interface MoveRequest {
  readonly site: Site;
  /** Absent for a redo, which needs only the journal. */
  readonly task: TaskChanges | undefined;
  readonly last: (LastMove & { readonly plan: Journal }) | undefined;
  readonly force: boolean;
  readonly isShown: PathTest;
  /** How many more bytes the store may take. */
  readonly room: number;
  readonly signal?: AbortSignal;
}

export interface Choice extends Omit<Journal, 'steps'> {
  readonly steps: readonly Step[];
  readonly plan: MovePlan;
}

/** Every step that there is in the direction asked for. */
export function allSteps({ task, last }: MoveRequest): Step[] {
  const recorded = last?.plan.steps ?? [];
  if (!task) return recorded.map(reversed);
  // A file that was too large for the snapshot is known by its content once undo has kept it.
  const kept = new Map(recorded.map(({ path, from }) => [path, from]));
  return task.changes
    .map(undoing)
    .map((step) =>
      step.from && !step.from.hash ? { ...step, from: kept.get(step.path) ?? step.from } : step,
    );
}

/** Throws `UNDO_CONFLICT` unless every chosen path can be moved. */
export async function chooseSteps(request: MoveRequest): Promise<Choice> {
  const { site, task, last, force, isShown, signal } = request;
  const earlier = last?.direction === (task ? 'undo' : 'redo') ? last : undefined;
  const begun = new Set(earlier?.plan.doing);
  const done = new Set([...(earlier?.plan.done ?? []), ...(earlier?.isFinished ? begun : [])]);
  const all = allSteps(request);
  const open = all.filter((step) => !isContainer(step) && !done.has(step.path));

  const spared = task && !force ? sparedIn(task) : [];
  const left = spared.filter(({ path }) => !begun.has(path));
  left.push(...cannotKeep(request, open, new Set(left.map(({ path }) => path))));
  for (;;) {
    const tops = new Set(left.map(({ path }) => path));
    const steps = selectSteps(all, (path) => !done.has(path) && !isAmong(tops, path));
    const plan = await planMove(site, steps, signal);
    if (plan.conflicts.some(isShown)) throw conflictError(plan.conflicts, request);
    // The caller could neither see nor settle a conflict in a hidden file, such as an editor's own.
    left.push(...plan.conflicts.map((path) => ({ path, reason: 'changedSince' as const })));
    if (plan.conflicts.length > 0) continue;

    const kept = new Set(plan.kept);
    left.push(...plan.kept.map((path) => ({ path, reason: 'occupied' as const })));
    const doing = steps.filter((step) => !isContainer(step) && !kept.has(step.path));
    return { steps, plan, left, done: [...done], doing: doing.map(({ path }) => path) };
  }
}

/** What is there now must go into the store first, which is not for denied or outsize files. */
function cannotKeep(
  { site, room }: MoveRequest,
  steps: readonly Step[],
  spared: ReadonlySet<string>,
): LeftAlone[] {
  const isCopyable = mayCopy(site.folder);
  let free = room;
  return steps.flatMap(({ path, from }): LeftAlone[] => {
    if (isAmong(spared, path)) return [];
    if (!isCopyable(path)) return [{ path, reason: 'filtered' }];
    if (!from || from.hash) return [];
    if (from.status.size > free) return [{ path, reason: 'noRoom' }];
    free -= from.status.size;
    return [];
  });
}

function conflictError(paths: readonly string[], { task, isShown }: MoveRequest): ServerFsError {
  const names = nameSome(paths, isShown);
  return new ServerFsError(
    'UNDO_CONFLICT',
    task
      ? `nothing was undone, because these hold files that undo may not remove, or changed after the task ended: ${names}. If a later task changed them, undo that one first. Otherwise read get_agent_task_diff and take back what you need with the file tools.`
      : `nothing was redone, because these changed after the undo: ${names}. If a later task changed them, undo that one first. Otherwise save those edits elsewhere, take them out of the files, and try again.`,
  );
}
