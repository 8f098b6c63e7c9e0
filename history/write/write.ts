import { messageOf, ServerFsError } from '../../contract/errors.js';
import { Pacer } from '../../files/pacer.js';
import { parentOf } from '../../files/path.js';
import { readEntry } from '../capture/read-entry.js';
import { causeOf, HistoryFailure } from '../failures.js';
import { freeBytesAt } from '../limits.js';
import type { Maker } from '../store/changes.js';
import { type Entry, type Step, sidesOf } from '../tree.js';
import { atSite, type OpenSite, type Site } from './inspect.js';
import type { Plan } from './plan.js';
import { assertStillAsFound, clearDrafts, Writer } from './writer.js';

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
  let progress = 'Nothing was changed. Once that is mended, run it again.';
  await atSite(site, async (opened) => {
    const steps = await keepWhatGoes(opened, plan, signal);
    const wasCutShort = changes
      .unfinished()
      .some(({ root, after }) => root === folder.root && after);
    const state = { ...sidesOf(objects, steps), isFinished: false };
    const change = changes.onDisk(() => changes.add(folder, maker, state));

    progress = `The ${maker.kind} stopped part way. Once that is mended, run it again to do the rest.`;
    const parents = steps.map(({ path }) => parentOf(path));
    if (wasCutShort) clearDrafts(opened.root, parents);
    await new Writer(opened, maker.parentId !== undefined, signal).write(plan);
    changes.onDisk(() => changes.update(change.id, { isFinished: true }));
  }).catch((error: unknown) => {
    const isWorded = error instanceof ServerFsError;
    const message = `${isWorded ? messageOf(error) : `${causeOf(error)}.`} ${progress}`;
    throw new ServerFsError(isWorded ? error.code : 'MUTATION_IO_ERROR', message, { cause: error });
  });
}

/** Stores every file that the plan removes or overwrites. Gives the steps as they will really be. */
async function keepWhatGoes(site: OpenSite, plan: Plan, signal?: AbortSignal): Promise<Step[]> {
  const { history, root } = site;
  const sources = new Set(plan.creations.map(({ source }) => source));
  const pacer = new Pacer(signal);

  async function keep(path: string, found: Entry): Promise<Entry> {
    if (found.hash && history.objects.has(found.hash)) return found;
    if (found.size > Math.max(freeBytesAt(history.settings.dir), SPARE_BYTES)) {
      throw new HistoryFailure('the state folder has no room to keep what would be removed');
    }
    const content = readEntry(root, path, found.kind);
    const stored = content && (await history.objects.putContent(content));
    assertStillAsFound(site, { path, found });
    if (!stored) throw new HistoryFailure('a file that would be removed cannot be read');
    return { ...found, ...stored };
  }

  const kept: Step[] = [];
  for (const { path, before, after, found, overwrites } of plan.steps) {
    if (pacer.due) await pacer.rest();
    // A path that a killed write left half way is recorded as that write found it.
    const isAsRecorded = sources.has(path) || found?.kind === 'directory' || !(found || overwrites);
    const entry = found && { ...found, isIgnored: before?.isIgnored };
    const known = before && { ...before, attributes: (found ?? before).attributes };
    kept.push({ path, after, before: isAsRecorded ? known : entry && (await keep(path, entry)) });
  }
  return kept;
}

/** A file of this size may use the room that snapshots leave free on the disk. */
const SPARE_BYTES = 2 ** 20;
