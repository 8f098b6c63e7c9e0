import type { TaskApply } from '../../contract/copies.js';
import { ServerFsError } from '../../contract/errors.js';
import type { MethodParams } from '../../contract/methods.js';
import { refusalOf } from '../../files/filters.js';
import { entryAt, type Step } from '../../history/tree.js';
import { planUndo } from '../../history/undo/undo.js';
import { mayShow } from '../../history/visibility.js';
import { planWrite } from '../../history/write/plan.js';
import { type Planned, writeChange } from '../../history/write/write.js';
import type { CopyRow } from '../../persistence/copies.js';
import type { Folder } from '../../settings/settings.js';
import { followLoans, lentFrom } from '../loans.js';
import { isSame } from '../merge/version.js';
import {
  type Apply,
  appliesOf,
  applyId,
  keepSnapshot,
  lastInForce,
  recordAt,
  snapshotAt,
} from '../records.js';
import type { CopyServices } from '../services.js';
import { filesOf, isUnread, readWork } from '../work.js';
import { conflictError, describeApply } from './describe-apply.js';
import { findDrops } from './find-drops.js';
import { type LoanSite, withLoan } from './lent-steps.js';
import { mergeWork } from './merge-work.js';
import { movesOfApply } from './moves.js';
import { addConflicts, resolveConflicts } from './resolve.js';
import { toSteps } from './to-steps.js';
import { WorkdirView } from './workdir-view.js';

export interface ApplyRequest {
  readonly copy: CopyRow;
  readonly original: Folder;
  readonly params: MethodParams<'task.apply'>;
}

/**
 * Plans to bring into the workdir all that the copy has gained since it was made or last applied.
 * The caller holds the leases of both, inside `history.use`.
 */
export async function planApply(
  services: CopyServices,
  request: ApplyRequest,
  signal: AbortSignal,
): Promise<Planned<TaskApply>> {
  const { history, store, settings } = services;
  const { original: folder, params } = request;
  const copy = await followLoans(services, request.copy.copy_id);
  const cutShort = appliesOf(services, copy).find(({ state }) => state === 'partial');
  if (cutShort) return planToFinish(services, request, cutShort, signal);

  const workdir = new WorkdirView(history, folder, signal);
  if (copy.scope !== '' && workdir.at(copy.scope)?.kind !== 'directory') {
    const cause = 'the folder that was copied has been moved or deleted. Put it back first';
    throw new ServerFsError('APPLY_CONFLICT', `nothing was changed, as ${cause}.`);
  }
  const work = await readWork(services, copy, signal);
  const { objects } = history;
  const isShown = mayShow(folder, params.filters);
  const site = { history, objects, folder, isShown, signal, scratchDir: settings.stateDir };
  const wanted = await stepsForWorkdir(services, copy, { workdir, isShown, work });
  const steps = wanted.filter((step) => !isUnread(step));
  const merged = await mergeWork(site, {
    workdir,
    isShown,
    scope: copy.scope,
    base: work.base.tree,
    steps,
  });
  for (const { path } of wanted.filter(isUnread))
    merged.conflicts.push({ path, cause: UNREAD, isUnread: true });
  const users = snapshotAt(services, copy.copy_id, 'origin') ?? work.start;
  const { root: copyRoot } = filesOf(services, copy);
  const outcome = { workdir, merged, steps };
  const moves = await movesOfApply(site, outcome);
  addConflicts(merged, await findDrops(site, outcome, { ...work, start: users }, moves, copyRoot));

  const unsettled = resolveConflicts(site, merged, moves, params.resolutions ?? []);
  if (unsettled.length > 0) throw conflictError(unsettled, work, isShown, moves);
  const plan = await planWrite(site, await toSteps(workdir, merged.files, steps), signal);
  if (plan.conflicts.length > 0) {
    const cause = 'the workdir has something else there, which the user must move';
    const inTheWay = plan.conflicts.map((path) => ({ path, cause }));
    throw conflictError(inTheWay, work, isShown);
  }

  const last = lastInForce(services, copy);
  const taskCount = store.copies.tasksIn(copy.copy_id).length;
  // An empty apply joins the last one, which could otherwise not be undone before it.
  const joined = plan.steps.length === 0 ? last : undefined;
  const index = joined?.index ?? copy.applies_json.length;
  const id = applyId(copy.copy_id, index);
  const newTasks = taskCount - (last?.taskCount ?? 0);
  return {
    reply: describeApply(params, {
      id,
      work,
      plan,
      isShown,
      newTasks,
      wasAppliedBefore: last !== undefined,
    }),
    async write(stop) {
      const moment = `source${index}` as const;
      const before = (joined && recordAt(services, copy.copy_id, moment)?.before) ?? work.base;
      keepSnapshot(services, filesOf(services, copy), [copy.copy_id, moment], {
        before,
        after: work.now,
      });
      const applies_json = copy.applies_json.toSpliced(index, 1, taskCount);
      store.commitToDisk(() => store.copies.update(copy.copy_id, { applies_json, is_edited: 0 }));
      if (!joined) await writeChange(site, plan, { kind: 'apply', id, taskId: copy.copy_id }, stop);
    },
  };
}

/** The workdir never had what the set-up wrote, and it still has all that was only lent. */
async function stepsForWorkdir(
  services: CopyServices,
  copy: CopyRow,
  site: Pick<LoanSite, 'workdir' | 'isShown' | 'work'>,
): Promise<Step[]> {
  const { objects, changes } = services.history;
  const { workdir, work } = site;
  const origin = snapshotAt(services, copy.copy_id, 'origin');
  let steps = work.steps.map((step) =>
    origin && isSame(step.before, entryAt(objects, work.start.tree, step.path))
      ? { ...step, before: entryAt(objects, origin.tree, step.path) }
      : step,
  );
  const replaced = appliesOf(services, copy).flatMap(({ id }) => changes.get(id)?.before ?? []);
  const loanSite = { ...site, replaced, copyRoot: filesOf(services, copy).root };
  for (const loan of copy.layout_json?.loans ?? []) {
    if (loan.kind !== 'cache')
      steps = await withLoan(loanSite, steps, loan, lentFrom(services, copy, loan));
  }
  return steps.filter(({ path }) => refusalOf(workdir.folder, path) !== 'RESERVED_PATH');
}

/** To bring the rest without such a file might bring only the deleting half of a move. */
const UNREAD = "the copy's version cannot be read, so either `use` leaves the workdir's";

async function planToFinish(
  { history }: CopyServices,
  { original, params }: ApplyRequest,
  { id }: Apply,
  signal: AbortSignal,
): Promise<Planned<TaskApply>> {
  const { task_id, dry_run, filters } = params;
  const planned = await planUndo(history, original, id, { redo: true, dry_run, filters }, signal);
  const { files, files_truncated, hidden_files, complete, not_covered } = planned.reply;
  const note =
    'This finishes an apply that was cut short. Apply again for any work that came after it.';
  const summary = { files, files_truncated, hidden_files, complete, not_covered };
  return { ...planned, reply: { task_id, ...summary, dry_run, applied: !dry_run, note } };
}
