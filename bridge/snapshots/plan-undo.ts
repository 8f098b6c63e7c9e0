import { ServerFsError } from '../../contract/errors.js';
import { openDirectory, withOpened } from '../../files/open.js';
import { Pacer } from '../../files/pacer.js';
import { joinPath, parentOf } from '../../files/path.js';
import type { Folder } from '../../settings/settings.js';
import { type Change, isContainer } from './compare.js';
import { type Found, inspect, matches } from './inspect.js';
import { namesIn } from './read-workdir.js';
import { nameSome } from './reply.js';
import { type Covered, permissionsOf } from './tree.js';

/** Undo gives a directory's owner these rights while it works there, and sets the mode last. */
export const OWNER_RIGHTS = 0o700;

interface Step extends Change {
  readonly found: Found | undefined;
}

export interface ModeChange {
  readonly path: string;
  readonly mode: number;
  readonly found: Found | undefined;
}

/** What is still to do, in the order of doing it. Empty once undo is complete. */
export interface UndoPlan {
  /** Directories that refuse their owner's writes. */
  readonly unlocks: readonly ModeChange[];
  /** Content comes before its directory. */
  readonly removals: readonly (Step & { found: Found })[];
  /** A directory comes before its content. */
  readonly restorations: readonly (Step & { before: Covered })[];
  /** Of directories, innermost first. */
  readonly modes: readonly ModeChange[];
  /** Directories that the task made, and that hold something which undo does not remove. */
  readonly kept: readonly string[];
}

/** Looks at every changed path, and throws `UNDO_CONFLICT` unless all of them can be restored. */
export async function planUndo(folder: Folder, changes: readonly Change[]): Promise<UndoPlan> {
  const pacer = new Pacer();
  const steps: Step[] = [];
  for (const change of changes) {
    if (pacer.due) await pacer.rest();
    steps.push({ ...change, found: await inspect(folder, change) });
  }

  const { removals, occupied } = await planRemovals(folder, steps);
  const restorations = steps.filter(needsRestoring);
  const lost = steps.filter((step) => isContainer(step) && !step.found);
  const lostPaths = new Set(lost.map(({ path }) => path));
  const conflicts = new Set([
    ...steps.filter((step) => !isAsExpected(step)),
    ...occupied.filter(({ before }) => before),
    ...restorations.filter(({ path }) => lostPaths.has(parentOf(path))),
  ]);
  if (conflicts.size > 0) throw conflictError([...conflicts].map(({ path }) => path));

  const kept = occupied.map(({ path }) => path).reverse();
  const written = new Set([...removals, ...restorations].map(({ path }) => parentOf(path)));
  return { removals, restorations, kept, ...planModes(steps, written, new Set(kept)) };
}

const isDirectory = (side: Covered | Found | undefined): boolean => side?.kind === 'directory';

const needsRestoring = (step: Step): step is Step & { before: Covered } =>
  step.before !== undefined && !isContainer(step) && !matches(step.found, step.before);

/** A file is replaced in one rename. Anything else must go before its name can be used again. */
const needsRemoving = (step: Step): step is Step & { found: Found } =>
  step.found !== undefined &&
  !matches(step.found, step.before) &&
  !(step.found.kind === 'file' && step.before?.kind === 'file');

/** As the task left it, as it was before, or as an interrupted undo leaves it. */
function isAsExpected(step: Step): boolean {
  const { before, after, found } = step;
  if (isContainer(step)) return !found || isDirectory(found);
  if (!found) return before?.kind !== after?.kind || before?.kind === 'link';
  if (!isDirectory(found) || !isDirectory(before)) {
    return matches(found, after) || matches(found, before);
  }
  if (!isDirectory(after) && (found.permissions & 0o777) === OWNER_RIGHTS) return true;
  return [before, after].some((side) => side?.kind === 'directory' && hasModeOf(found, side));
}

function hasModeOf({ permissions }: Found, { status }: Covered): boolean {
  const mode = permissionsOf(status);
  return permissions === mode || permissions === (mode | OWNER_RIGHTS);
}

async function planRemovals(
  folder: Folder,
  steps: readonly Step[],
): Promise<{ removals: UndoPlan['removals']; occupied: Step[] }> {
  const removals = new Map<string, Step & { found: Found }>();
  const occupied: Step[] = [];
  for (const step of steps.filter(needsRemoving).reverse()) {
    const { path, found } = step;
    const names = isDirectory(found)
      ? await withOpened(openDirectory, folder, path, async ({ handle }) => namesIn(handle))
      : [];
    if (names.every((name) => removals.has(joinPath(path, name)))) removals.set(path, step);
    else occupied.push(step);
  }
  return { removals: [...removals.values()], occupied };
}

function planModes(
  steps: readonly Step[],
  written: ReadonlySet<string>,
  kept: ReadonlySet<string>,
): Pick<UndoPlan, 'unlocks' | 'modes'> {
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

function finalModeOf(step: Step): number | undefined {
  const { before, found } = step;
  if (before?.kind !== 'directory') return undefined;
  // Where the task left a directory's mode alone, a later chmod is none of undo's business.
  const isOurs = !isContainer(step) || (found && hasModeOf(found, before));
  return isOurs ? permissionsOf(before.status) : found?.permissions;
}

const conflictError = (paths: readonly string[]): ServerFsError =>
  new ServerFsError(
    'UNDO_CONFLICT',
    `nothing was undone, because these changed after the task ended: ${nameSome(paths)}. If a later task changed them, undo that one first. Otherwise read get_agent_task_diff and take back what you need with the file tools.`,
  );
