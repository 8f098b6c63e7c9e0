// An undo is a change of its own, and a redo takes that one back.
import type { ChangeUndo, UndoRequest, UndoView } from '../../contract/changes.js';
import { ServerFsError } from '../../contract/errors.js';
import { oneAtATime } from '../../files/write/one-at-a-time.js';
import type { Folder } from '../../settings/settings.js';
import { rethrowWorded } from '../failures.js';
import { stepsOf } from '../record-task.js';
import { isGitObject, repositoryOf } from '../repository.js';
import { type Change, createChangeId } from '../store/changes.js';
import type { Store } from '../store/store.js';
import {
  describeLeft,
  joinNotes,
  type Left,
  lateNote,
  listFiles,
  nameSome,
  repositoryNote,
} from '../summary.js';
import { ancestorsOf, byPath, reversed, type Step } from '../tree.js';
import { checkShown, findMovedIn, mayShow } from '../visibility.js';
import type { Site, WriteStep } from '../write/inspect.js';
import { type Plan, planWrite } from '../write/plan.js';
import { type Planned, writeChange } from '../write/write.js';
import { chooseSteps, isIgnored, overlap, unseenIn, within, without } from './rules.js';

export function findChange(history: Store, id: string): Change {
  const change = history.exists ? history.changes.get(id) : undefined;
  if (change) return change;
  const cause = 'It may have expired, or have made room for newer ones.';
  throw new ServerFsError('SNAPSHOT_UNAVAILABLE', `the history has no such change. ${cause}`);
}

/** Checks an undo or a redo, and writes nothing yet. The caller holds the lease, inside `history.use`. */
export const planUndo: typeof plan = (...args) => plan(...args).catch(rethrowWorded);

/** Plans an undo and writes it. The caller holds the lease, which other file tools may share. */
export function undoNow(
  history: Store,
  folder: Folder,
  id: string,
  request: UndoRequest,
  signal: AbortSignal,
): Promise<ChangeUndo> {
  const run = async (): Promise<ChangeUndo> => {
    const planned = await planUndo(history, folder, id, request, signal);
    if (!request.dry_run) await planned.write(signal);
    return planned.reply;
  };
  return oneAtATime(`undo ${folder.root}`, () => history.use(run));
}

async function plan(
  history: Store,
  folder: Folder,
  id: string,
  request: UndoRequest,
  signal?: AbortSignal,
): Promise<Planned<ChangeUndo>> {
  const isShown = mayShow(folder, request.filters);
  const site = { history, folder, isShown };
  const { change, isRedo, paths } = await resolve(site, findChange(history, id), request);
  history.changes.update(change.id);
  const own = await stepsOf(history, change);
  const pending = await pendingSteps(history, change, own, isRedo);
  const rules = { ...request, isOfTask: change.kind === 'task' && !isRedo };
  const choice = chooseSteps(pending, rules, isRedo ? pending : own.map(reversed));
  const isAsked = ({ path }: Left): boolean => paths?.some((top) => overlap(path, top)) ?? true;
  const steps = paths ? within(choice.steps, paths) : choice.steps;
  const known = [...choice.left, ...(isRedo ? [] : unseenIn(change))];
  if (request.paths && !known.some(isAsked) && within(own, paths ?? []).length === 0)
    throw new ServerFsError('INVALID_REQUEST', 'the change has nothing at those `paths`.');
  const { writePlan, left } = await planAround(site, steps, known.filter(isAsked), isRedo, signal);

  const kind = isRedo ? 'redo' : 'undo';
  const hasWork = writePlan.steps.length > 0;
  const wasRun = history.changes.undosOf(change.id).length > 0;
  const movedIn = isRedo ? [] : findMovedIn(own, change.before?.takenAt ?? 0);
  // What an undo takes away may be the only copy of something that it could not bring back.
  const mustKeep =
    left.length > 0 ||
    (!isRedo && (known.length > 0 || movedIn.length > 0 || steps.length < choice.steps.length));
  const change_id = hasWork && !request.dry_run ? createChangeId() : null;
  const isDone = !request.dry_run && (left.length === 0 || hasWork || wasRun);
  // The files are listed as the change made them, whichever way they go now.
  const listed = listFiles(isRedo ? writePlan.steps : writePlan.steps.map(reversed), isShown);
  const reply: ChangeUndo = {
    change_id,
    ...listed,
    complete: left.length === 0,
    not_covered: [...(isRedo ? [] : lateNote(change)), ...describeLeft(left, isShown)],
    dry_run: request.dry_run,
    undone: isDone && !request.redo,
    ...(request.redo && { redone: isDone }),
    ...joinNotes([
      !hasWork && wasRun && `This was already ${kind}ne, so this call changes nothing.`,
      !hasWork && !wasRun && left.length > 0 && `None of it can be ${kind}ne: see not_covered.`,
      listed.hidden_files && 'The hidden files are restored like the others.',
      repositoryNote(writePlan.steps, isShown, 'is restored too'),
      hasWork && rules.isOfTask && 'What anyone saved here during the task counts as its work.',
      hasWork && !isRedo && 'redo: true puts back all that undo takes away.',
      hasWork && mustKeep && 'That is kept until the owner discards it with `serverfs changes`.',
    ]),
  };

  async function write(stop: AbortSignal): Promise<void> {
    const { changes } = history;
    if (change_id) {
      changes.pin(change.id, true);
      const maker = { id: change_id, kind, parentId: change.id, taskId: change.taskId } as const;
      await writeChange(site, writePlan, maker, stop);
    }
    // With `paths`, what an earlier run took away elsewhere must stay as safe as it was.
    if (change_id || wasRun) changes.pin(change.id, mustKeep || Boolean(paths && change.isPinned));
    if (paths) return;
    // Earlier runs that were cut short have now been finished.
    for (const run of [change, ...changes.undosOf(change.id)]) {
      if (!run.isFinished) changes.update(run.id, { isFinished: true });
    }
  }
  return { reply, write };
}

/** Undoing an undo is a redo of the paths that it took back. */
async function resolve(
  { history, folder }: Site,
  named: Change,
  { redo = false, paths, filters }: UndoRequest,
) {
  const asked = paths?.map((path) => checkShown(folder, path, filters));
  if (named.parentId === undefined) return { change: named, isRedo: redo, paths: asked };
  const own = (await stepsOf(history, named)).map(({ path }) => path);
  const above = ancestorsOf(own);
  return {
    change: findChange(history, named.parentId),
    isRedo: (named.kind === 'undo') !== redo,
    paths: asked ?? own.filter((path) => !above.has(path)),
  };
}

/**
 * The steps that lead in the wanted direction from where each path was last put. A path of a run
 * that was cut short may be at either end, so it is pending in both directions.
 */
async function pendingSteps(
  history: Store,
  change: Change,
  own: readonly Step[],
  isRedo: boolean,
): Promise<Step[]> {
  const runs = history.changes.undosOf(change.id);
  if (isRedo && runs.length === 0 && change.isFinished) {
    throw new ServerFsError(
      'INVALID_REQUEST',
      'this has not been undone, so there is nothing to redo.',
    );
  }
  const pending = new Map<string, Step>();
  for (const run of [change, ...runs]) {
    const isSameWay = (run.kind !== 'undo') === isRedo;
    for (const step of run === change ? own : await stepsOf(history, run)) {
      if (isSameWay && run.isFinished) pending.delete(step.path);
      else pending.set(step.path, isSameWay ? step : reversed(step));
    }
  }
  return [...pending.values()].sort(byPath);
}

/** Plans the steps. A conflict refuses them all, unless it is one that the caller could not settle. */
async function planAround(
  site: Site,
  chosen: readonly WriteStep[],
  known: readonly Left[],
  isRedo: boolean,
  signal?: AbortSignal,
): Promise<{ writePlan: Plan; left: Left[] }> {
  const left = [...known];
  const ignored = new Set(chosen.filter(isIgnored).map(({ path }) => path));
  const isHard = (path: string): boolean =>
    site.isShown(path) && !ignored.has(path) && !repositoryOf(path);
  for (let steps = chosen; ; ) {
    const writePlan = await planWrite(site, steps, signal);
    const { conflicts, occupied } = writePlan;
    if (conflicts.some(isHard)) {
      const names = nameSome(conflicts.filter(isHard), site.isShown);
      const message = `nothing was ${isRedo ? 'redone' : 'undone'}, because these have changed since the ${isRedo ? 'undo' : 'change'} ended: ${names}. If a later change did that, undo it first. Or name the other files in \`paths\`.`;
      throw new ServerFsError('UNDO_CONFLICT', message);
    }
    // A repository's data is taken back whole or not at all, as half of it would make no sense.
    const stuck = [...conflicts, ...occupied.filter((path) => path === repositoryOf(path))];
    const more = stuck.map((path): Left => {
      const repository = isGitObject(path) ? undefined : repositoryOf(path);
      return repository
        ? { path: repository, reason: 'repository' }
        : { path, reason: 'changedSince' };
    });
    left.push(...more.filter(({ path }) => !isGitObject(path)));
    steps = without(steps, more);
    if (more.length > 0) continue;

    const explained = ancestorsOf([...left.map(({ path }) => path), ...occupied]);
    const unexplained = occupied.filter((path) => !explained.has(path));
    return {
      writePlan,
      left: [...left, ...unexplained.map((path): Left => ({ path, reason: 'occupied' }))],
    };
  }
}

/** Where a change stands after its latest undo or redo. */
export function undoStateOf(history: Store, id: string): UndoView['state'] {
  const last = history.changes.undosOf(id).at(-1) ?? history.changes.get(id);
  if (!last?.after || (last.id === id && last.isFinished)) return undefined;
  const state = last.kind === 'undo' ? 'undone' : 'redone';
  return last.isFinished ? state : `partly_${state}`;
}

/** What a task's view says of its undo. A task can be followed even where the store cannot be read. */
export function undoViewOf(history: Store, id: string): UndoView | undefined {
  try {
    const coverage = history.exists ? history.changes.get(id)?.coverage : undefined;
    const state = coverage && undoStateOf(history, id);
    return state ? { ...coverage, state } : coverage;
  } catch {
    return undefined;
  }
}
