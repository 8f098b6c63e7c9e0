import type { TaskApply } from '../../contract/copies.js';
import { ServerFsError } from '../../contract/errors.js';
import type { MethodParams } from '../../contract/methods.js';
import type { Workspace } from '../../leases/workspace.js';
import type { CopyRow } from '../../persistence/copies.js';
import { type Change, compare, type SnapshotPair, type Uncovered } from '../snapshots/compare.js';
import { planMove } from '../snapshots/move/plan-move.js';
import { assertFeasible } from '../snapshots/move/prepare-move.js';
import { isAmong } from '../snapshots/move/steps.js';
import { describeChanges, nameSome } from '../snapshots/reply.js';
import type { Planned } from '../snapshots/snapshots.js';
import { pairOf, recordOf } from '../snapshots/task-snapshots.js';
import { mayCopy, mayShow, type PathTest } from '../snapshots/visibility.js';
import { abridge } from '../tasks/text.js';
import { type Apply, appliesOf, applyKeys } from './applies.js';
import { type Conflict, mergeChanges } from './merge/merge-changes.js';
import { keepWork, readWork } from './read-work.js';
import { recordApply } from './record-apply.js';
import type { CopyServices } from './services.js';

export interface ApplyRequest {
  readonly copy: CopyRow;
  readonly original: Workspace;
  readonly workspace: Workspace;
  readonly params: MethodParams<'task.apply'>;
}

/** Plans to bring into the workdir all that the copy has gained since it was made or last applied. */
export function planApply(
  services: CopyServices,
  request: ApplyRequest,
  signal: AbortSignal,
): Promise<Planned<TaskApply>> {
  const applies = appliesOf(services, request.copy);
  const cutShort = applies.find(({ state }) => state === 'partial');
  if (cutShort) return planToFinish(services, request, cutShort, signal);
  const inForce = applies.filter(({ state }) => state === 'applied');
  return services.snapshots.store.read(request.params.task_id, () =>
    planMerge(services, request, inForce, signal),
  );
}

async function planMerge(
  services: CopyServices,
  request: ApplyRequest,
  inForce: readonly Apply[],
  signal: AbortSignal,
): Promise<Planned<TaskApply>> {
  const { store } = services.snapshots;
  const { objects, limits, log } = store;
  const { copy, original, workspace, params } = request;
  const { task_id, dry_run, filters } = params;
  const isShown = mayShow(original, filters);
  const site = {
    folder: original,
    objects,
    log,
    show: (path: string) => (isShown(path) ? path : '(a hidden path)'),
  };

  const work = await readWork(store, copy, workspace, signal);
  const last = inForce.at(-1);
  const base = last ? pairOf(recordOf(store, last.sourceKey)).after : work.before;
  const { changes, gaps } = await changesToApply(services, request, work, base);
  const { steps, conflicts } = await mergeChanges(site, changes, signal);
  if (conflicts.length > 0) throw conflictError(conflicts, isShown);
  const plan = await planMove(site, steps, signal);
  const occupied = plan.conflicts.map((path) => ({
    path,
    cause: 'the workdir has other files there',
  }));
  if (occupied.length > 0) throw conflictError(occupied, isShown);
  await assertFeasible(site, plan, signal);

  const summary = describeChanges({
    changes: steps.map(({ path, from, to }) => ({ path, before: from, after: to })),
    gaps: [
      ...gaps.filter(({ reason }) => reason !== 'repository'),
      ...plan.kept.map((path) => ({ path, reason: 'occupied' as const })),
    ],
    task: undefined,
    isShown,
    limits,
  });
  if (gaps.some(({ reason }) => reason === 'repository')) {
    summary.complete = false;
    summary.not_covered.push(COMMITS_STAY);
  }
  const taskCount = services.store.copies.tasksIn(copy.copy_id).length;
  const note = [
    steps.length === 0 && 'There is nothing to bring that the workdir does not have already.',
    taskCount > 1 && `This covers all ${taskCount} tasks that ran in the copy.`,
    summary.hidden_files && 'The hidden files are applied like the others.',
    gaps.length > 0 && 'What is left out exists only in the copy.',
  ].filter(Boolean);
  const applied = !dry_run;
  const reply = {
    task_id,
    ...summary,
    dry_run,
    applied,
    ...(note.length > 0 && { note: note.join(' ') }),
  };
  if (steps.length === 0 && last?.taskCount === taskCount) return { reply, write: async () => {} };

  const { key, sourceKey } = applyKeys(copy.copy_id, inForce.length);
  const counts = inForce.map((apply) => apply.taskCount);
  const list = (applies: number[]): void =>
    services.store.commitToDisk(() => services.store.copies.update(copy.copy_id, { applies }));
  return {
    reply,
    write: (stop) =>
      store.read(task_id, async () => {
        // The applies that were undone go first, since this one takes over their records.
        if (copy.applies_json.length > counts.length) list(counts);
        await keepWork(store, sourceKey, workspace.root, work);
        await recordApply(store, key, site, steps);
        list([...counts, taskCount]);
        await (await planRedo(services, request, key, stop)).write(stop);
      }),
  };
}

const COMMITS_STAY =
  'The commits, branches and stashes made in the copy stay there. Its files arrive as they are now, as uncommitted changes.';

/** What is left out is counted from the copy's start, since no earlier apply brought it either. */
async function changesToApply(
  { snapshots: { store } }: CopyServices,
  { original, params: { filters } }: ApplyRequest,
  work: SnapshotPair,
  base: SnapshotPair['before'],
): Promise<{ changes: Change[]; gaps: Uncovered[] }> {
  const comparing = (pair: SnapshotPair): ReturnType<typeof compare> =>
    compare((hash) => store.objects.getTree(hash), pair);
  const whole = await comparing(work);
  const { changes } = base === work.before ? whole : await comparing({ ...work, before: base });
  const mayWrite = [original, { ...original, filters: filters ?? original.filters }].map(mayCopy);
  const refused = whole.changes.flatMap(({ path, after }): Uncovered[] => {
    if (!mayWrite.every((isAllowed) => isAllowed(path))) return [{ path, reason: 'filtered' }];
    return after && !after.hash ? [{ path, reason: 'oversize' }] : [];
  });
  const gaps = [...whole.uncovered, ...refused];
  const tops = new Set(refused.map(({ path }) => path));
  return { changes: changes.filter(({ path }) => !isAmong(tops, path)), gaps };
}

async function planToFinish(
  services: CopyServices,
  request: ApplyRequest,
  { key, taskCount }: Apply,
  signal: AbortSignal,
): Promise<Planned<TaskApply>> {
  const { task_id, dry_run } = request.params;
  const planned = await planRedo(services, request, key, signal);
  const { files, files_truncated, hidden_files, not_covered } = planned.reply;
  const hasMore = services.store.copies.tasksIn(request.copy.copy_id).length > taskCount;
  const more = hasMore ? ' Later tasks ran in the copy: apply again for their work.' : '';
  const note = `This finishes an apply that was cut short. Apply again with dry_run to see what it leaves out.${more}`;
  const summary = { files, files_truncated, hidden_files, not_covered };
  return { ...planned, reply: { task_id, ...summary, dry_run, applied: !dry_run, note } };
}

/** The move that does the writing, with its errors in the words of an apply. */
async function planRedo(
  { snapshots }: CopyServices,
  { original, params: { filters } }: ApplyRequest,
  key: string,
  signal: AbortSignal,
): ReturnType<CopyServices['snapshots']['planUndo']> {
  const reword = (error: unknown): never => {
    if (!(error instanceof ServerFsError)) throw error;
    const code = error.code === 'UNDO_CONFLICT' ? 'APPLY_CONFLICT' : error.code;
    const message = error.message
      .replace('nothing was redone', 'nothing more was applied')
      .replace('after the undo', 'since the apply began')
      .replace('The redo stopped', 'The apply stopped');
    throw new ServerFsError(code, message, { cause: error });
  };
  const params = { task_id: key, dry_run: false, redo: true, filters };
  const planned = await snapshots.planUndo(original, params, signal).catch(reword);
  return { reply: planned.reply, write: (stop) => planned.write(stop).catch(reword) };
}

const SHOWN_CONFLICTS = 10;
const SHOWN_BYTES = 2000;

function conflictError(conflicts: readonly Conflict[], isShown: PathTest): ServerFsError {
  const shown = conflicts.filter(({ path }) => isShown(path)).slice(0, SHOWN_CONFLICTS);
  const details = shown.map(
    ({ path, cause, lines }) =>
      `${nameSome([path], isShown)}: ${cause}.${lines ? `\n${abridge(lines, SHOWN_BYTES)}` : ''}`,
  );
  const names = nameSome(
    conflicts.map(({ path }) => path),
    isShown,
  );
  return new ServerFsError(
    'APPLY_CONFLICT',
    [
      `nothing was changed, because the task's work conflicts with the workdir in ${names}.`,
      ...details,
      "To go on, change those places in the workdir to the task's version and apply again, then add back what you want of the other. Or discard this task, and submit it again on a fresh copy.",
    ].join('\n'),
  );
}
