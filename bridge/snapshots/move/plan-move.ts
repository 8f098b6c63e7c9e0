import { readError } from '../../../files/errors.js';
import { joinPath, parentOf } from '../../../files/path.js';
import { isTempName } from '../read-workdir.js';
import { isSameDirectory, permissionsOf, type Side } from '../tree.js';
import { type Found, type InspectedStep, inspect, matches } from './inspect.js';
import { type Site, type Step, withDirectories } from './site.js';

/** A move gives a directory's owner these rights while it works there, and sets the mode last. */
export const OWNER_RIGHTS = 0o700;

export interface ModeChange {
  readonly path: string;
  readonly mode: number;
  readonly found: Found | undefined;
}

export type Removal = InspectedStep & { readonly found: Found };
export type Creation = InspectedStep & { readonly to: Side };

/** What is still to do, in the order of doing it. Empty once the move is complete. */
export interface MovePlan {
  /** Directories that refuse their owner's writes. */
  readonly unlocks: readonly ModeChange[];
  /** Temporary files of dead writers, in directories that are to go. */
  readonly abandonedTemps: readonly string[];
  /** Content comes before its directory. */
  readonly removals: readonly Removal[];
  /** A directory comes before its content. A file may take the place of a file. */
  readonly creations: readonly Creation[];
  /** Of directories, innermost first. */
  readonly modes: readonly ModeChange[];
  /** Directories that should go, but hold something which the move does not remove. */
  readonly kept: readonly string[];
  /** Paths that are at neither end of their step. With any of these, the plan must not be written. */
  readonly conflicts: readonly string[];
}

/**
 * Works out how to take a folder along `steps`, in which a directory comes before its content.
 * A path that has already arrived needs nothing, so a move that was cut short can be planned again.
 */
export async function planMove(
  site: Site,
  steps: readonly Step[],
  signal?: AbortSignal,
): Promise<MovePlan> {
  const inspected = await inspect(site, steps, signal);
  const { removals, occupied, abandonedTemps } = await planRemovals(site, inspected);
  const creations = inspected.filter(needsCreating);
  const lost = inspected.filter((step) => isContainer(step) && !step.found);
  const lostPaths = new Set(lost.map(({ path }) => path));
  const conflicts = new Set([
    ...inspected.filter((step) => !isAsExpected(step)),
    ...occupied.filter(({ to }) => to),
    ...creations.filter(({ path }) => lostPaths.has(parentOf(path))),
  ]);

  const kept = occupied.map(({ path }) => path).reverse();
  const written = new Set([...removals, ...creations].map(({ path }) => parentOf(path)));
  return {
    abandonedTemps,
    removals,
    creations,
    kept,
    ...planModes(inspected, written, new Set(kept)),
    conflicts: [...conflicts].map(({ path }) => path),
  };
}

/** A directory that the move only passes through. */
export const isContainer = ({ from, to }: Step): boolean => isSameDirectory(from, to);

const isDirectory = (side: Side | Found | undefined): boolean => side?.kind === 'directory';

const needsCreating = (step: InspectedStep): step is Creation =>
  step.to !== undefined && !isContainer(step) && !matches(step.found, step.to);

/** A file is replaced in one rename. Anything else must go before its name can be used again. */
const needsRemoving = (step: InspectedStep): step is Removal =>
  step.found !== undefined &&
  !matches(step.found, step.to) &&
  !(step.found.kind === 'file' && step.to?.kind === 'file');

/** At either end of its step, or as an interrupted move leaves it. */
function isAsExpected(step: InspectedStep): boolean {
  const { from, to, found } = step;
  if (isContainer(step)) return !found || isDirectory(found);
  if (!found) return to?.kind !== from?.kind || to?.kind === 'link';
  if (!isDirectory(found) || !isDirectory(to)) return matches(found, from) || matches(found, to);
  if (!isDirectory(from) && (found.permissions & 0o777) === OWNER_RIGHTS) return true;
  return [to, from].some((side) => side?.kind === 'directory' && hasModeOf(found, side));
}

function hasModeOf({ permissions }: Found, { status }: Side): boolean {
  const mode = permissionsOf(status);
  return permissions === mode || permissions === (mode | OWNER_RIGHTS);
}

function planRemovals(
  site: Site,
  steps: readonly InspectedStep[],
): Promise<{ removals: Removal[]; occupied: Removal[]; abandonedTemps: string[] }> {
  return withDirectories(site, async (directories) => {
    const namesAt = (path: string): string[] => {
      try {
        return directories.open(path).names();
      } catch (error) {
        throw readError(error, site.folder, site.show(path));
      }
    };
    const removals = new Map<string, Removal>();
    const occupied: Removal[] = [];
    const abandonedTemps: string[] = [];
    for (const step of steps.filter(needsRemoving).reverse()) {
      const { path, found } = step;
      const names = isDirectory(found) ? namesAt(path) : [];
      abandonedTemps.push(...names.filter(isTempName).map((name) => joinPath(path, name)));
      const isEmptied = names.every(
        (name) => isTempName(name) || removals.has(joinPath(path, name)),
      );
      if (isEmptied) removals.set(path, step);
      else occupied.push(step);
    }
    return { removals: [...removals.values()], occupied, abandonedTemps };
  });
}

function planModes(
  steps: readonly InspectedStep[],
  written: ReadonlySet<string>,
  kept: ReadonlySet<string>,
): Pick<MovePlan, 'unlocks' | 'modes'> {
  const unlocks: ModeChange[] = [];
  const modes: ModeChange[] = [];
  for (const step of steps) {
    const { path } = step;
    const found = isDirectory(step.found) ? step.found : undefined;
    const working = found && found.permissions | (written.has(path) ? OWNER_RIGHTS : 0);
    if (working && working !== found.permissions) unlocks.push({ path, found, mode: working });
    const mode = kept.has(path) ? found?.permissions : finalModeOf(step);
    if (mode !== undefined && mode !== working) modes.push({ path, found, mode });
  }
  return { unlocks, modes: modes.reverse() };
}

function finalModeOf(step: InspectedStep): number | undefined {
  const { to, found } = step;
  if (to?.kind !== 'directory') return undefined;
  // Where both ends agree on a directory's mode, a later chmod is none of the move's business.
  const isOurs = !isContainer(step) || (found && hasModeOf(found, to));
  return isOurs ? permissionsOf(to.status) : found?.permissions;
}
