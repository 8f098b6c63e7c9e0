import { messageOf, ServerFsError } from '../../contract/errors.js';
import { openDirectory } from '../../files/open.js';
import { Pacer } from '../../files/pacer.js';
import { parentOf } from '../../files/path.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { readEntry } from '../capture/read-entry.js';
import { causeOf, HistoryFailure } from '../failures.js';
import type { Maker } from '../store/changes.js';
import { type Entry, type Step, sidesOf } from '../tree.js';
import type { Site } from './inspect.js';
import type { Plan } from './plan.js';
import { assertStillAsFound, changedMeanwhile, clearDrafts, Writer } from './writer.js';

export interface Planned<Reply> {
  /** What the caller is told once `write` has ended or, for a dry run, at once. */
  readonly reply: Reply;
  /** Stops between two files when `signal` is aborted. */
  write(signal: AbortSignal): Promise<void>;
}

/**
 * Carries out a plan as one change. What it removes and its record are on disk before the first
 * write, so it can be finished or undone after a kill. The caller holds the lease.
 */
export async function writeChange(
  site: Site,
  plan: Plan,
  maker: Maker,
  signal?: AbortSignal,
): Promise<void> {
  const { history, folder } = site;
  const { objects, changes } = history;
  const { handle: root } = openDirectory(folder, '');
  let progress = 'Nothing was changed. Once that is mended, run it again.';
  try {
    const steps = await keepWhatGoes(site, root, plan, signal);
    const wasCutShort = changes
      .unfinished()
      .some((each) => each.root === folder.root && each.after);
    const state = { ...sidesOf(objects, steps), isFinished: false };
    const change = changes.onDisk(() => changes.add(folder, maker, state));

    progress = `The ${maker.kind} stopped part way. Once that is mended, run it again to do the rest.`;
    if (wasCutShort)
      clearDrafts(
        root,
        steps.map(({ path }) => parentOf(path)),
      );
    await new Writer(site, root, signal).write(plan);
    changes.onDisk(() => changes.update(change.id, { isFinished: true }));
  } catch (error) {
    const isWorded = error instanceof ServerFsError;
    const message = `${isWorded ? messageOf(error) : `${causeOf(error)}.`} ${progress}`;
    throw new ServerFsError(isWorded ? error.code : 'MUTATION_IO_ERROR', message, { cause: error });
  } finally {
    root.close();
  }
}

/** Stores every file that the plan removes or overwrites. Gives the steps as they will really be. */
async function keepWhatGoes(
  site: Site,
  root: DirectoryHandle,
  { steps, creations }: Plan,
  signal?: AbortSignal,
): Promise<Step[]> {
  const { history } = site;
  const sources = new Set(creations.map(({ source }) => source));
  const pacer = new Pacer(signal);

  async function keep(path: string, found: Entry): Promise<Entry> {
    if (found.hash && history.objects.has(found.hash)) return found;
    if (found.size > Math.max(history.freeBytes, SPARE_BYTES)) {
      throw new HistoryFailure('the state folder has no room to keep what would be removed');
    }
    const content = readEntry(root, path, found.kind);
    if (!content) throw changedMeanwhile(site, path);
    const stored = await history.objects.putContent(content);
    assertStillAsFound(site, root, path, found);
    return { ...found, ...stored };
  }

  const kept: Step[] = [];
  for (const { path, before, after, found, overwrites } of steps) {
    if (pacer.due) await pacer.rest();
    // A path that a killed write left half way is recorded as that write found it.
    const isAsRecorded = sources.has(path) || found?.kind === 'directory' || !(found || overwrites);
    const entry = found && { ...found, isIgnored: before?.isIgnored };
    kept.push({ path, after, before: isAsRecorded ? before : entry && (await keep(path, entry)) });
  }
  return kept;
}

/** A file of this size may use the room that snapshots leave free on the disk. */
const SPARE_BYTES = 2 ** 20;
