import type { ChangeDiff, DiffRequest } from '../../contract/changes.js';
import { ServerFsError } from '../../contract/errors.js';
import { Pacer } from '../../files/pacer.js';
import { isWithin } from '../../files/path.js';
import type { Folder } from '../../settings/settings.js';
import { isInsideCharacter } from '../../wire/utf8.js';
import { capture } from '../capture/capture.js';
import { rethrowWorded } from '../failures.js';
import type { History } from '../history.js';
import { stepsOf } from '../record-task.js';
import type { Change } from '../store/changes.js';
import { describeLeft, joinNotes, lateNote, listFiles, repositoryNote } from '../summary.js';
import { leftByUndo, overlap, undoableIn, workIn } from '../undo/rules.js';
import { findChange } from '../undo/undo.js';
import { checkShown, findWithheld, mayShow, type PathTest } from '../visibility.js';
import { patchOf, type ShownStep } from './patch.js';

/** One caller's diff of one part of a folder. Every page has the same summary. */
interface Prepared {
  readonly summary: Omit<ChangeDiff, 'diff' | 'offset' | 'next_offset'>;
  readonly steps: readonly ShownStep[];
  /** Where the patch of each step begins, as far as pages have been made. */
  readonly starts: number[];
}

/** Later pages are cut from the diff of the first, even if a task has worked on since. */
const recent = new Map<string, Prepared>();
const MAX_RECENT = 4;
// JSON can spell one byte in six, and the reply must still fit in a frame.
const PAGE_BYTES = 49_152;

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
    const key = JSON.stringify([id, folder.root, scope, folder.filters, filters]);
    let prepared = offset > 0 ? recent.get(key) : undefined;
    if (!prepared) {
      const change = findChange(history, id);
      const { before: since } = change;
      const isOpen = atWork && since && !change.after;
      const after = isOpen ? await capture(history, folder, { ...atWork, since }) : change.after;
      prepared = await prepare(history, { ...change, after }, scope, mayShow(folder, filters));
    }
    recent.delete(key);
    for (const old of [...recent.set(key, prepared).keys()].slice(0, -MAX_RECENT))
      recent.delete(old);
    return { ...prepared.summary, offset, ...(await cutPage(history, prepared, offset)) };
  };
  return history.use(page).catch(rethrowWorded);
}

async function prepare(
  history: History,
  change: Change,
  scope: string,
  isShown: PathTest,
): Promise<Prepared> {
  const all = await stepsOf(history, change);
  // An ignored file is shown only where it is asked for by name.
  const rules = { isOfTask: change.kind === 'task', include_ignored: scope !== '' };
  const steps = undoableIn(all, rules).filter(({ path }) => isWithin(path, scope));
  const left = leftByUndo(change, all).filter(({ path }) => overlap(path, scope));
  const withheld = findWithheld(all, isShown, change.before?.takenAt ?? 0);
  const shown = workIn(steps, rules)
    .filter(({ path }) => isShown(path))
    .map((step) => ({ ...step, isWithheld: withheld.has(step.path) }));

  const listed = listFiles(steps, isShown);
  const isInProgress = rules.isOfTask && !change.isFinished;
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
  return { summary, steps: shown, starts: [0] };
}

/** The page that starts at the UTF-8 byte `offset`. Makes no patch past it. */
async function cutPage({ objects }: History, { steps, starts }: Prepared, offset: number) {
  const pacer = new Pacer();
  const pieces: Buffer[] = [];
  let index = starts.findLastIndex((start) => start <= offset);
  let length = starts[index] ?? 0;
  for (const step of steps.slice(index)) {
    if (length > offset + PAGE_BYTES) break;
    if (pacer.due) await pacer.rest();
    const patch = Buffer.from(await patchOf(objects, step));
    if (length + patch.length > offset) pieces.push(patch.subarray(Math.max(offset - length, 0)));
    length += patch.length;
    starts[++index] = length;
  }

  const rest = Buffer.concat(pieces);
  if (offset > length || isInsideCharacter(rest, 0)) {
    const message = `offset ${offset} is past the end of the diff or inside a character. Pass 0, or the last next_offset with the same path.`;
    throw new ServerFsError('INVALID_REQUEST', message);
  }
  let end = Math.min(rest.length, PAGE_BYTES);
  while (isInsideCharacter(rest, end)) end -= 1;
  const next_offset = end < rest.length ? offset + end : null;
  return { diff: rest.toString('utf8', 0, end), next_offset };
}
