// Undo and redo of a task: one move, in either direction, with a journal that is written first.
import type { TaskUndo } from '../../contract/changes.js';
import { ServerFsError } from '../../contract/errors.js';
import type { MethodParams } from '../../contract/methods.js';
import type { Folder } from '../../settings/settings.js';
import { allSteps, type Choice, chooseSteps, type MoveRequest } from './choose-steps.js';
import { causeOf } from './failures.js';
import { type Journal, readJournal } from './journal.js';
import { isContainer } from './move/plan-move.js';
import { assertFeasible, keepWhatGoes } from './move/prepare-move.js';
import type { Step } from './move/site.js';
import { mergeSteps, reversed, selectSteps } from './move/steps.js';
import { tempPathOf } from './move/write-entries.js';
import { writeMove } from './move/write-move.js';
import { describeChanges } from './reply.js';
import type { Planned } from './snapshots.js';
import type { Store } from './store.js';
import { pairOf, recordOf } from './task-snapshots.js';
import { mayShow } from './visibility.js';

type Params = MethodParams<'task.undo'>;

/** Call it inside `store.read`. */
export async function planTaskMove(
  store: Store,
  folder: Folder,
  params: Params,
  signal?: AbortSignal,
): Promise<Planned<TaskUndo>> {
  const { objects, log, limits } = store;
  const { task_id, redo, force = false } = params;
  const record = recordOf(store, task_id);
  const { lastMove } = record;
  if (redo && !lastMove) {
    throw new ServerFsError(
      'INVALID_REQUEST',
      'this task has not been undone, so there is nothing to redo.',
    );
  }
  const isShown = mayShow(folder, params.filters);
  const show = (path: string): string => (isShown(path) ? path : '(a hidden path)');
  const request: MoveRequest = {
    site: { folder, objects, log, show },
    force,
    isShown,
    signal,
    task: redo ? undefined : await store.changesOf(pairOf(record)),
    last: lastMove && { ...lastMove, plan: readJournal(objects, lastMove.journal) },
    room: objects.freeBytes() - limits.minFreeBytes,
  };

  const { last } = request;
  const hasRun = last?.isFinished && last.direction === (redo ? 'redo' : 'undo');
  if (hasRun && (!force || last.plan.left.length === 0)) {
    return { reply: replyTo(params, store, request, last.plan, true), write: async () => {} };
  }
  const choice = await chooseSteps(request);
  const contents = await assertFeasible(request.site, choice.plan, signal);
  return {
    reply: replyTo(params, store, request, choice, false),
    write: (stop) =>
      store.use(() => write(store, task_id, { ...request, signal: stop }, choice, contents)),
  };
}

async function write(
  store: Store,
  taskId: string,
  request: MoveRequest,
  choice: Choice,
  contents: ReadonlyMap<string, Buffer>,
): Promise<void> {
  const { site, task, last, signal } = request;
  const { plan, done, doing, left } = choice;
  const direction = task ? 'undo' : 'redo';
  const note = (journal: string, isFinished: boolean): Promise<void> =>
    store.records.setOnDisk(taskId, {
      ...recordOf(store, taskId),
      lastMove: { direction, journal, isFinished },
    });

  let progress = 'Nothing was changed. Once that is mended, run it again.';
  try {
    const kept = await keepWhatGoes(site, plan, signal);
    const steps = task ? stepsForRedo(request, choice, kept) : (last?.plan.steps ?? []);
    const journal = store.objects.putJson({ steps, done, doing, left } satisfies Journal);
    await store.objects.flush([...kept.values(), journal]);
    await note(journal, false);

    progress = `The ${direction} stopped part way. Once that is mended, run it again to restore the rest.`;
    const abandoned = last?.isFinished === false ? last.plan.doing.map(tempPathOf) : [];
    const abandonedTemps = [...plan.abandonedTemps, ...abandoned];
    await writeMove(site, { ...plan, abandonedTemps }, { contents, signal });
    await note(journal, true);
  } catch (error) {
    const isWorded = error instanceof ServerFsError;
    const message = `${isWorded ? error.message : `${causeOf(error)}.`} ${progress}`;
    throw new ServerFsError(isWorded ? error.code : 'MUTATION_IO_ERROR', message, { cause: error });
  }
}

/** What this undo really changes, and what earlier ones took away that no redo has put back. */
function stepsForRedo(
  { last }: MoveRequest,
  { steps, plan }: Choice,
  kept: ReadonlyMap<string, string>,
): Step[] {
  const written = [...plan.removals, ...plan.creations, ...plan.modes].map(({ path }) => path);
  const changed = new Set([...written, ...plan.kept]);
  const taken = selectSteps(steps, (path) => changed.has(path)).map((step) => {
    const { path, from } = step;
    return from && !from.hash ? { ...step, from: { ...from, hash: kept.get(path) } } : step;
  });
  const isAllBack = last?.direction === 'redo' && last.isFinished && last.plan.left.length === 0;
  return mergeSteps(isAllBack ? [] : (last?.plan.steps ?? []), taken);
}

function replyTo(
  { task_id, dry_run, redo }: Params,
  { limits }: Store,
  request: MoveRequest,
  { done, doing, left }: Omit<Journal, 'steps'>,
  isRepeat: boolean,
): TaskUndo {
  const { task, isShown } = request;
  const moved = new Set(isRepeat ? [...done, ...doing] : doing);
  // The files are listed as the task changed them, whichever way they go now.
  const changes = allSteps(request)
    .filter((step) => moved.has(step.path) || isContainer(step))
    .map((step) => (redo ? step : reversed(step)))
    .map(({ path, from, to }) => ({ path, before: from, after: to }));
  const gaps = [...(task?.uncovered ?? []), ...left];
  const summary = describeChanges({ changes, gaps, task, isShown, limits });
  const hasEffect = summary.complete || done.length + doing.length > 0;
  const isDone = !dry_run && hasEffect;
  const verb = redo ? 'redone' : 'undone';
  const note = [
    isRepeat && `This task was already ${verb}, so this call changes nothing.`,
    !hasEffect && `None of the changes can be ${verb}: see not_covered.`,
    summary.hidden_files && HIDDEN_NOTE,
    !redo && moved.size > 0 && REDO_NOTE,
  ].filter(Boolean);
  return {
    task_id,
    ...summary,
    dry_run,
    undone: isDone && !redo,
    ...(redo && { redone: isDone }),
    ...(note.length > 0 && { note: note.join(' ') }),
  };
}

const HIDDEN_NOTE = 'The hidden files are restored like the others.';
export const OTHERS_NOTE = 'What anyone saved here during the task counts as its work. ';
const REDO_NOTE = `${OTHERS_NOTE}redo: true puts back all that undo takes away.`;
