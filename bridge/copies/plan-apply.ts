import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TaskApply } from '../../contract/copies.js';
import { ServerFsError } from '../../contract/errors.js';
import type { MethodParams } from '../../contract/methods.js';
import type { Workspace } from '../../leases/workspace.js';
import type { CopyRow } from '../../persistence/copies.js';
import { planMove } from '../snapshots/move/plan-move.js';
import { assertFeasible } from '../snapshots/move/prepare-move.js';
import type { Planned } from '../snapshots/snapshots.js';
import { pairOf, recordOf } from '../snapshots/task-snapshots.js';
import { mayShow } from '../snapshots/visibility.js';
import { type Apply, appliesOf, applyKeys, hasWorkWaiting } from './applies.js';
import { asApplied } from './as-applied.js';
import { changesToApply } from './changes-to-apply.js';
import { conflictError, describeApply } from './describe-apply.js';
import { filesNaming } from './files-naming.js';
import { leadIntoWorkdir } from './links.js';
import { mergeChanges } from './merge/merge-changes.js';
import { keepWork, readWork } from './read-work.js';
import { recordApply } from './record-apply.js';
import type { CopyServices } from './services.js';
import { withUnlistedChanges } from './unlisted-changes.js';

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
  const { task_id, filters } = params;
  const isShown = mayShow(original, filters);
  const site = {
    folder: original,
    objects,
    log,
    show: (path: string) => (isShown(path) ? path : '(a hidden path)'),
  };

  if (!existsSync(join(original.root, copy.scope))) {
    const cause = 'the folder that was copied has been moved or deleted. Put it back first';
    throw new ServerFsError('APPLY_CONFLICT', `nothing was changed, as ${cause}.`);
  }
  const work = await readWork(store, copy, workspace, signal);
  const last = inForce.at(-1);
  const base = last ? pairOf(recordOf(store, last.sourceKey)).after : work.before;
  const found = await changesToApply(
    store,
    { copyId: copy.copy_id, pair: work, base },
    original,
    filters,
  );
  const roots = { copy: workspace.root, workdir: original.root };
  const wanted = leadIntoWorkdir(objects, found.changes, roots);
  const { steps, conflicts } = await mergeChanges(site, wanted, signal);
  if (conflicts.length > 0) throw conflictError(conflicts, isShown);
  const plan = await planMove(site, steps, signal);
  const occupied = plan.conflicts.map((path) => ({
    path,
    cause: 'the workdir has other files there',
  }));
  if (occupied.length > 0) throw conflictError(occupied, isShown);
  await assertFeasible(site, plan, signal);

  const taskCount = services.store.copies.tasksIn(copy.copy_id).length;
  const merged = {
    steps,
    gaps: await withUnlistedChanges(objects, workspace.root, work, found.gaps, signal),
    keptFolders: plan.kept,
    withSetUp: found.withSetUp,
    namingCopy: await filesNaming(objects, steps, workspace.root, signal),
    newTasks: taskCount - (last?.taskCount ?? 0),
    wasAppliedBefore: last !== undefined,
    isShown,
    limits,
  };
  const reply = await describeApply(request, merged, signal);
  // An empty apply would have to be undone before the last one could be.
  if (steps.length === 0 && last && !hasWorkWaiting(services, copy))
    return { reply, write: async () => {} };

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
        const leftOut = found.gaps.map(({ path }) => path);
        const after = await asApplied(objects, { base, now: work.after }, leftOut);
        await keepWork(store, sourceKey, workspace.root, { ...work, after });
        await recordApply(store, key, site, { steps, leftSomeOut: !reply.complete });
        list([...counts, taskCount]);
        await (await planRedo(services, request, key, stop)).write(stop);
      }),
  };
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
