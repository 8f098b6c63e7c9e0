import type { ChangeDiff, DiffRequest } from '../../contract/changes.js';
import { isWithin } from '../../files/path.js';
import type { Folder } from '../../settings/settings.js';
import { capture } from '../capture/capture.js';
import { rethrowWorded } from '../failures.js';
import type { History } from '../history.js';
import { stepsOf } from '../record-task.js';
import { isInRepository } from '../repository.js';
import type { Change } from '../store/changes.js';
import { describeLeft, joinNotes, lateNote, listFiles, repositoryNote } from '../summary.js';
import { reversed } from '../tree.js';
import { chooseSteps, isIgnored, leftByUndo } from '../undo/rules.js';
import { findChange } from '../undo/undo.js';
import { checkShown, findWithheld, mayShow } from '../visibility.js';
import { DiffPages } from './pages.js';

/** One caller's diff of one part of a folder. Every page has the same summary. */
interface Prepared {
  readonly summary: Omit<ChangeDiff, 'diff' | 'offset' | 'next_offset'>;
  readonly pages: DiffPages;
}

/** Later pages are cut from the diff of the first, even if a task has worked on since. */
const recent = new WeakMap<History, Map<string, Prepared>>();
const MAX_RECENT = 4;

/** One page of what a change did. For a task that is still at work, `atWork` is given. */
export function diffChange(
  history: History,
  folder: Folder,
  id: string,
  { path = '', offset, filters }: DiffRequest,
  atWork?: { readonly signal: AbortSignal },
): Promise<ChangeDiff> {
  const page = async (): Promise<ChangeDiff> => {
    const scope = checkShown(folder, path, filters);
    const key = JSON.stringify([id, scope, folder.filters, filters]);
    const known = recent.get(history) ?? new Map<string, Prepared>();
    let prepared = offset > 0 ? known.get(key) : undefined;
    if (!prepared) {
      const change = findChange(history, id);
      const { before: since } = change;
      const isOpen = atWork && since && !change.after;
      const after = isOpen ? await capture(history, folder, { ...atWork, since }) : change.after;
      prepared = await prepare(history, { ...change, after }, scope, mayShow(folder, filters));
    }
    known.delete(key);
    recent.set(history, new Map([...known, [key, prepared] as const].slice(-MAX_RECENT)));
    return { ...prepared.summary, ...(await prepared.pages.at(offset)) };
  };
  return history.use(page).catch(rethrowWorded);
}

async function prepare(
  history: History,
  change: Change,
  scope: string,
  isShown: (path: string) => boolean,
): Promise<Prepared> {
  const all = await stepsOf(history, change);
  const isOfTask = change.kind === 'task';
  // An ignored file is shown only where it is asked for by name.
  const rules = { isOfTask, force: true, include_ignored: scope !== '' };
  const steps = chooseSteps(all.map(reversed), rules)
    .steps.map(reversed)
    .filter(({ path }) => isWithin(path, scope));
  const left = leftByUndo(change, all).filter(
    ({ path }) => isWithin(path, scope) || isWithin(scope, path),
  );
  const withheld = findWithheld(all, isShown, change.before?.takenAt ?? 0);
  const shown = steps
    .filter((step) => isShown(step.path) && !isInRepository(step.path))
    .filter((step) => !isOfTask || scope !== '' || !isIgnored(reversed(step)))
    .map((step) => ({ ...step, isWithheld: withheld.has(step.path) }));

  const listed = listFiles(steps, isShown);
  const isInProgress = isOfTask && !change.isFinished;
  const summary = {
    ...listed,
    complete: left.length === 0,
    not_covered: [...lateNote(change), ...describeLeft(left, isShown)],
    ...(isInProgress && { in_progress: true }),
    ...joinNotes([
      isInProgress && 'The task was still at work, so this is what it had changed by then.',
      listed.hidden_files &&
        'Hidden files changed too. They are not shown, but undo restores them.',
      // While a task runs, its sandbox has a file of its own in `.git`.
      !isInProgress && repositoryNote(steps, isShown, 'changed too'),
    ]),
  };
  return { summary, pages: new DiffPages(history.objects, shown) };
}
