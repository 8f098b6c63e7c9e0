import { constants } from 'node:fs';
import { pathError, writeError } from '../../files/errors.js';
import { assertChangeable } from '../../files/filters.js';
import { Pacer } from '../../files/pacer.js';
import { parentOf } from '../../files/path.js';
import { assertTreeMayMove } from '../../files/write/move.js';
import { closing } from '../../linux/handle.js';
import { isDraftName } from '../../linux/write-whole.js';
import { rethrowWorded } from '../failures.js';
import { LIMITS } from '../limits.js';
import { hashOfContent } from '../store/objects.js';
import {
  type Entry,
  hasSameAttributes,
  hasSameOwner,
  isDirectory,
  isSameFile,
  permissionsOf,
} from '../tree.js';
import type { Inspected, OpenSite, Site, WriteStep } from './inspect.js';
import { atSite, inspect, matches, show } from './inspect.js';

/** A write gives a directory's owner these rights while it works there, and sets the mode last. */
export const OWNER_RIGHTS = 0o700;

export type Removal = Inspected & { readonly found: Entry };
export type Creation = Inspected & { readonly after: Entry };

/** A directory that is written in although it refuses its owner, or whose mode or owner changes. */
export type Reopened = Inspected & { readonly lastMode: number | undefined };

/** What is still to do. It is empty once the write is complete. A directory comes before its content. */
export interface Plan {
  /** The steps that change something. */
  readonly steps: readonly Inspected[];
  readonly removals: readonly Removal[];
  /** A file may take the place of a file. */
  readonly creations: readonly Creation[];
  readonly directories: readonly Reopened[];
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
  return atSite(site, async (opened) => {
    const all = await inspect(opened, steps, signal);
    const { leaving, arrived, missing } = checkRenames(all);
    const inspected = all
      .filter(({ path }) => !arrived.has(path))
      .map((step) => (leaving.has(step.path) ? { ...step, found: undefined } : step));
    const gone = findGone(opened, inspected, leaving);
    const removals = inspected.filter(needsRemoving).filter(({ path }) => gone.has(path));
    const occupied = inspected.filter(needsRemoving).filter(({ path }) => !gone.has(path));
    const creations = inspected.filter(needsCreating);
    const lost = pathsOf(inspected.filter((step) => isPassed(step) && !isDirectory(step.found)));
    const conflicts = pathsOf([
      ...inspected.filter((step) => !isAsExpected(step)),
      ...occupied.filter(({ after }) => after),
      ...creations.filter(({ path }) => lost.has(parentOf(path))),
    ]);

    const touched = [...gone, ...pathsOf(creations)];
    const written = new Set(touched.map(parentOf));
    const directories = inspected.flatMap((step) => reopen(step, written, gone));
    const changed = new Set([...touched, ...pathsOf(directories.filter(({ after }) => after))]);
    const plan = {
      steps: all.filter(({ path }) => changed.has(path)),
      removals,
      creations,
      directories,
      occupied: [...pathsOf(occupied)],
      conflicts: [...new Set([...conflicts, ...missing])],
    };
    if (plan.conflicts.length === 0) await checkFeasible(opened, plan, signal);
    return plan;
  });
}

const pathsOf = (steps: readonly Inspected[]): Set<string> =>
  new Set(steps.map(({ path }) => path));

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

/** What the step itself does not change may be anything, as an owner in a folder from a backup. */
const needs = ({ before, after, found }: Inspected, isSame: (a: Entry, b: Entry) => boolean) =>
  Boolean(before && after && found && !isSame(before, after) && !isSame(found, after));

export const needsOwner = (step: Inspected): boolean => needs(step, hasSameOwner);
const needsMetadata = (step: Inspected): boolean =>
  needsOwner(step) || needs(step, hasSameAttributes);

/** A directory may still need its mode, its owner and its attributes. */
const hasArrived = (step: Inspected): boolean =>
  matches(step.found, step.after) && (isDirectory(step.found) || !needsMetadata(step));

const needsCreating = (step: Inspected): step is Creation => !!step.after && !hasArrived(step);

/** A file is replaced in one rename. Anything else must go before its name can be used again. */
function needsRemoving(step: Inspected): step is Removal {
  const { found, after, source } = step;
  if (!found || isPassed(step) || hasArrived(step)) return false;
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

/** The paths that the write frees. A directory goes only if all that it holds does. */
function findGone(
  { root }: OpenSite,
  steps: readonly Inspected[],
  leaving: Set<string>,
): Set<string> {
  const gone = new Set(leaving);
  for (const { path, found } of steps.filter(needsRemoving).reverse()) {
    const names = isDirectory(found)
      ? closing(root.openDirectoryBeneath(path), (each) => each.names())
      : [];
    if (names.every((name) => isDraftName(name) || gone.has(`${path}/${name}`))) gone.add(path);
  }
  return gone;
}

function reopen(step: Inspected, written: Set<string>, gone: Set<string>): Reopened[] {
  const { path, after, found, source } = step;
  const now = found?.kind === 'directory' ? permissionsOf(found) : undefined;
  const wanted = after?.kind === 'directory' ? permissionsOf(after) : undefined;
  const isClosed = now !== undefined && written.has(path) && (now & OWNER_RIGHTS) !== OWNER_RIGHTS;
  const changes = wanted !== undefined && (wanted !== now || needsMetadata(step));
  if (source !== undefined || !(isClosed || changes)) return [];
  return [{ ...step, lastMode: wanted ?? (gone.has(path) ? undefined : now) }];
}

/** Throws whatever can be known to stop the plan half way: a lost copy, or a missing right. */
async function checkFeasible(
  site: OpenSite,
  { creations, removals, directories }: Plan,
  signal?: AbortSignal,
): Promise<void> {
  const pacer = new Pacer(signal);
  const verify = async (entry: Entry) => hashOfContent(site.history.objects.read(entry));
  for (const { path, after, found, source } of creations) {
    if (pacer.due) await pacer.rest();
    if (source !== undefined && after.skipped === 'moved') {
      // It may be another file by now, or hold others, so the rules of move_path apply again.
      assertChangeable(site.folder, source);
      const move = { from: source, to: path, maxEntries: LIMITS.maxEntries };
      if (after.kind === 'directory') await assertTreeMayMove(site.folder, move, signal);
    }
    if (after.kind === 'directory' || source !== undefined) continue;
    if (after.kind === 'file' && found?.kind === 'file') assertOwned(site, path, found);
    await verify(after).catch(rethrowWorded);
  }
  for (const { path, found } of directories)
    if (found?.kind === 'directory') assertOwned(site, path, found);

  const checked = pathsOf([...directories, ...creations]);
  for (const { path } of [...removals, ...creations]) {
    if (checked.has(parentOf(path))) continue;
    checked.add(parentOf(path));
    try {
      site.root.inParentOf(path, (parent) => parent.assertAccess(constants.W_OK | constants.X_OK));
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
