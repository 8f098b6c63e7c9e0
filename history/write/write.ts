import { messageOf, ServerFsError } from '../../contract/errors.js';
import { openDirectory, withOpened } from '../../files/open.js';
import { Pacer } from '../../files/pacer.js';
import { parentOf } from '../../files/path.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { isDraftName, removeIfAbandoned } from '../../linux/write-whole.js';
import type { Folder } from '../../settings/settings.js';
import { inParent, readEntry, unlessUnreadable } from '../capture/read-entry.js';
import { causeOf, HistoryFailure } from '../failures.js';
import type { Change, Maker } from '../store/changes.js';
import { type Entry, type Step, treeOf } from '../tree.js';
import type { Inspected, Site } from './inspect.js';
import type { Plan } from './plan.js';
import { assertStillAsFound, changedMeanwhile, Writer } from './writer.js';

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
): Promise<Change> {
  const { history, folder } = site;
  const { objects, changes } = history;
  const { handle: root } = openDirectory(folder, '');
  let progress = 'Nothing was changed. Once that is mended, run it again.';
  try {
    const steps = await keepWhatGoes(site, root, plan, signal);
    const wasCutShort = changes
      .unfinished()
      .some((each) => each.root === folder.root && each.after);
    const before = { tree: treeOf(objects, steps, 'before'), takenAt: 0 };
    const after = { tree: treeOf(objects, steps, 'after'), takenAt: 0 };
    const change = changes.onDisk(() =>
      changes.add(folder, maker, { before, after, isFinished: false }),
    );

    progress = `The ${maker.kind} stopped part way. Once that is mended, run it again to do the rest.`;
    if (wasCutShort)
      await clearDrafts(
        folder,
        steps.map(({ path }) => path),
      );
    await new Writer(site, root, signal).write(plan);
    return changes.onDisk(() => changes.update(change, { isFinished: true }));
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
  const sources = new Set(creations.map(({ source }) => source));
  const pacer = new Pacer(signal);
  const kept: Step[] = [];
  for (const step of steps) {
    if (pacer.due) await pacer.rest();
    const { path, before, after } = step;
    // A path that a killed write left half way is recorded as that write found it.
    const isAsRecorded =
      sources.has(path) || step.found?.kind === 'directory' || (!step.found && !step.overwrites);
    kept.push({ path, after, before: isAsRecorded ? before : await keep(site, root, step) });
  }
  return kept;
}

async function keep(
  site: Site,
  root: DirectoryHandle,
  step: Inspected,
): Promise<Entry | undefined> {
  const { objects } = site.history;
  const { path, found, before } = step;
  if (!found) return undefined;
  const entry = { ...found, isIgnored: before?.isIgnored };
  if (found.hash && objects.has(found.hash)) return entry;
  if (found.size > Math.max(site.history.freeBytes, SPARE_BYTES)) {
    throw new HistoryFailure('the state folder has no room to keep what would be removed');
  }
  const content = readEntry(root, path, found.kind);
  if (!content) throw changedMeanwhile(site, path);
  const stored = await objects.putContent(content);
  assertStillAsFound(site, root, path, found);
  return { ...entry, ...stored };
}

/** A file of this size may use the room that snapshots leave free on the disk. */
const SPARE_BYTES = 2 ** 20;

/** Removes the drafts that a killed write left beside these paths. */
export function clearDrafts(folder: Folder, paths: readonly string[]): Promise<void> {
  return withOpened(openDirectory, folder, '', async ({ handle: root }) => {
    for (const path of new Map(paths.map((each) => [parentOf(each), each])).values()) {
      unlessUnreadable(() =>
        inParent(root, path, (parent) => {
          for (const name of parent.names().filter(isDraftName))
            removeIfAbandoned(parent.pathOf(name), 0);
        }),
      );
    }
  });
}
