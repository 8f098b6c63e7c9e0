import { constants } from 'node:fs';
import { pathError, readError, writeError } from '../../files/errors.js';
import { assertChangeable } from '../../files/filters.js';
import { openDirectory, withOpened } from '../../files/open.js';
import { Pacer } from '../../files/pacer.js';
import { joinPath, parentOf } from '../../files/path.js';
import { assertTreeMayMove } from '../../files/write/move.js';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import { isDraftName } from '../../linux/write-whole.js';
import { inParent } from '../capture/read-entry.js';
import { rethrowWorded } from '../failures.js';
import { type Entry, isDirectory, isSameFile, permissionsOf } from '../tree.js';
import { type Inspected, inspect, matches, type Site, show, type WriteStep } from './inspect.js';

/** A write gives a directory's owner these rights while it works there, and sets the mode last. */
export const OWNER_RIGHTS = 0o700;

export interface ModeChange {
  readonly path: string;
  readonly mode: number;
  readonly found: Entry | undefined;
}

export type Removal = Inspected & { readonly found: Entry };
export type Creation = Inspected & { readonly after: Entry };

/** What is still to do. It is empty once the write is complete. */
export interface Plan {
  /** The steps that change something. */
  readonly steps: readonly Inspected[];
  /** Directories that refuse their owner's writes. */
  readonly unlocks: readonly ModeChange[];
  /** Content comes before its directory. */
  readonly removals: readonly Removal[];
  /** A directory comes before its content. A file may take the place of a file. */
  readonly creations: readonly Creation[];
  /** Of directories, innermost first. */
  readonly modes: readonly ModeChange[];
  /** Directories that should go, but hold something which the write does not remove. */
  readonly occupied: readonly string[];
  /** Paths that are at neither end of their step. With any of these, the plan must not be written. */
  readonly conflicts: readonly string[];
}

/**
 * Works out how to take a folder along `steps`. A path that has already arrived needs nothing, so a
 * write that was cut short can be planned again. A plan with no conflict is known to be possible.
 */
export function planWrite(
  site: Site,
  steps: readonly WriteStep[],
  signal?: AbortSignal,
): Promise<Plan> {
  return withOpened(openDirectory, site.folder, '', async ({ handle: root }) => {
    const all = await inspect(site, root, steps, signal);
    const { leaving, arrived, missing } = checkRenames(all);
    const inspected = all
      .filter(({ path }) => !arrived.has(path))
      .map((step) => (leaving.has(step.path) ? { ...step, found: undefined } : step));
    const { removals, occupied } = planRemovals(site, root, inspected, leaving);
    const creations = inspected.filter(needsCreating);
    const lost = new Set(
      inspected
        .filter((step) => isPassed(step) && !isDirectory(step.found))
        .map(({ path }) => path),
    );
    const conflicts = [
      ...inspected.filter((step) => !isAsExpected(step)),
      ...occupied.filter(({ after }) => after),
      ...creations.filter(({ path }) => lost.has(parentOf(path))),
    ].map(({ path }) => path);

    const touched = [...[...removals, ...creations].map(({ path }) => path), ...leaving];
    const stays = new Set(occupied.map(({ path }) => path));
    const { unlocks, modes } = planModes(inspected, new Set(touched.map(parentOf)), stays);
    const changed = new Set([...touched, ...modes.map(({ path }) => path)]);
    const plan = {
      steps: all.filter(
        (step) => changed.has(step.path) && !isPassed(step) && !stays.has(step.path),
      ),
      unlocks,
      removals,
      creations,
      modes,
      occupied: [...stays].reverse(),
      conflicts: [...new Set([...conflicts, ...missing])],
    };
    if (plan.conflicts.length === 0) await assertFeasible(site, root, plan, signal);
    return plan;
  });
}

const isPassed = ({ before, after }: Inspected): boolean => !before && !after;

/** Sorts renames into the sources still to leave, the targets reached, and the sources not found. */
function checkRenames(steps: readonly Inspected[]) {
  const foundAt = new Map(steps.map(({ path, found }) => [path, found]));
  const [leaving, arrived, missing] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const { path, source, after, found } of steps) {
    if (source === undefined || !after) continue;
    const waiting = foundAt.get(source);
    // A denied file may get a name that can be read only with the content that it had there.
    const isRight =
      waiting?.kind === after.kind && (after.skipped !== 'denied' || isSameFile(waiting, after));
    if (found?.kind === after.kind && (found.inode === after.inode || !waiting)) arrived.add(path);
    else (isRight ? leaving : missing).add(source);
  }
  return { leaving, arrived, missing };
}

const needsCreating = (step: Inspected): step is Creation =>
  step.after !== undefined && !matches(step.found, step.after);

/** A file is replaced in one rename. Anything else must go before its name can be used again. */
function needsRemoving(step: Inspected): step is Removal {
  const { found, after, source } = step;
  if (!found || isPassed(step) || matches(found, after)) return false;
  return found.kind !== 'file' || after?.kind !== 'file' || source !== undefined;
}

/** At either end of its step, or as an interrupted write leaves it. */
function isAsExpected(step: Inspected): boolean {
  const { before, after, found, source, overwrites } = step;
  if (isPassed(step)) return true;
  if (overwrites && !isDirectory(found) && found?.kind !== 'special') return true;
  if (!found) {
    return (
      after?.kind !== before?.kind ||
      after?.kind === 'link' ||
      source !== undefined ||
      Boolean(before?.skipped)
    );
  }
  if (source !== undefined) return matches(found, before);
  if (!isDirectory(found) || !isDirectory(after))
    return matches(found, before) || matches(found, after);
  if (!isDirectory(before) && (found.mode & 0o777) === OWNER_RIGHTS) return true;
  return [before, after].some(
    (side) => side && (found.mode === side.mode || found.mode === (side.mode | OWNER_RIGHTS)),
  );
}

function planRemovals(
  site: Site,
  root: DirectoryHandle,
  steps: readonly Inspected[],
  leaving: ReadonlySet<string>,
): { removals: Removal[]; occupied: Removal[] } {
  const gone = new Set(leaving);
  const [removals, occupied]: [Removal[], Removal[]] = [[], []];
  for (const step of steps.filter(needsRemoving).reverse()) {
    const { path, found } = step;
    const names = isDirectory(found) ? namesAt(site, root, path) : [];
    const isEmptied = names.every((name) => isDraftName(name) || gone.has(joinPath(path, name)));
    if (isEmptied) gone.add(path);
    (isEmptied ? removals : occupied).push(step);
  }
  return { removals, occupied };
}

export function namesAt(site: Site, root: DirectoryHandle, path: string): string[] {
  const directory = DirectoryHandle.from(root.openBeneath(path));
  try {
    return directory.names();
  } catch (error) {
    throw readError(error, site.folder, show(site, path));
  } finally {
    directory.close();
  }
}

function planModes(
  steps: readonly Inspected[],
  written: ReadonlySet<string>,
  stays: ReadonlySet<string>,
): Pick<Plan, 'unlocks' | 'modes'> {
  const [unlocks, modes]: [ModeChange[], ModeChange[]] = [[], []];
  for (const step of steps.filter(({ source }) => source === undefined)) {
    const { path, after } = step;
    const found = isDirectory(step.found) ? step.found : undefined;
    const now = found && permissionsOf(found);
    const working = now === undefined ? undefined : now | (written.has(path) ? OWNER_RIGHTS : 0);
    if (working !== undefined && working !== now) unlocks.push({ path, found, mode: working });
    const wanted = after?.kind === 'directory' ? permissionsOf(after) : undefined;
    const mode = isPassed(step) || stays.has(path) ? now : wanted;
    if (mode !== undefined && mode !== working) modes.push({ path, found, mode });
  }
  return { unlocks, modes: modes.reverse() };
}

/** Throws whatever can be known to stop the plan half way: a lost copy, or a missing right. */
async function assertFeasible(
  site: Site,
  root: DirectoryHandle,
  { creations, removals, unlocks, modes }: Plan,
  signal?: AbortSignal,
): Promise<void> {
  const pacer = new Pacer(signal);
  for (const { path, after, found, source } of creations) {
    if (pacer.due) await pacer.rest();
    if (source !== undefined && after.skipped === 'moved') {
      // It may be another file by now, or hold others, so the rules of move_path apply again.
      assertChangeable(site.folder, source);
      const move = { from: source, to: path, maxEntries: site.history.limits.maxEntries };
      if (after.kind === 'directory') await assertTreeMayMove(site.folder, move, signal);
    }
    if (after.kind === 'directory' || source !== undefined) continue;
    if (after.kind === 'file' && found?.kind === 'file') assertOwned(site, path, found);
    await site.history.objects.verify(after).catch(rethrowWorded);
  }
  for (const { path, found } of [...unlocks, ...modes]) if (found) assertOwned(site, path, found);

  const checked = new Set([...unlocks, ...creations].map(({ path }) => path));
  for (const { path } of [...removals, ...creations]) {
    if (checked.has(parentOf(path))) continue;
    checked.add(parentOf(path));
    try {
      inParent(root, path, (parent) => parent.assertAccess(constants.W_OK | constants.X_OK));
    } catch (error) {
      throw writeError(error, site.folder, show(site, parentOf(path)));
    }
  }
}

function assertOwned(site: Site, path: string, found: Entry): void {
  const uid = process.geteuid?.();
  if (uid === 0 || uid === found.uid) return;
  const detail = 'belongs to another user, so it could not be restored. Nothing was changed.';
  throw pathError('METADATA_PRESERVATION_FAILED', site.folder, show(site, path), detail);
}
