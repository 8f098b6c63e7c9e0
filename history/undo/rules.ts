// Which steps an undo or a redo takes, and which it leaves. The rules look at no disk. In each step
// here, `before` is what should be there now, and `after` is what the undo would put there.
import { isWithin, parentOf } from '../../files/path.js';
import { isGitObject, repositoryOf } from '../repository.js';
import type { Change } from '../store/changes.js';
import type { Left } from '../summary.js';
import {
  ancestorsOf,
  identityOf,
  isAmong,
  isDirectory,
  isSameFile,
  reversed,
  type Step,
} from '../tree.js';
import type { WriteStep } from '../write/inspect.js';

interface Choice {
  readonly steps: readonly WriteStep[];
  readonly left: readonly Left[];
}

export interface Rules {
  /** The undo of a task, which may have changed things that nobody asked it to. */
  readonly isOfTask: boolean;
  readonly force?: boolean | undefined;
  readonly include_ignored?: boolean | undefined;
}

/** What a plain undo of a change would leave, as far as is known without a look at the folder. */
export const leftByUndo = (change: Change, steps: readonly Step[]): Left[] => [
  ...chooseSteps(steps.map(reversed), { isOfTask: change.kind === 'task' }).left,
  ...unseenIn(change),
];

/** The steps of a change that some undo can take back. */
export const undoableIn = (steps: readonly Step[], rules: Rules): Step[] =>
  chooseSteps(steps.map(reversed), { ...rules, force: true }).steps.map(reversed);

/** Of those, the steps that a diff shows. */
export const workIn = (steps: readonly Step[], { isOfTask, include_ignored }: Rules): Step[] =>
  steps.filter(
    (step) =>
      !repositoryOf(step.path) && (!isOfTask || include_ignored || !isIgnored(reversed(step))),
  );

export const overlap = (a: string, b: string): boolean => isWithin(a, b) || isWithin(b, a);

/** What may have changed, and is in no step. */
export function unseenIn({ before, after }: Change): Left[] {
  const unseen = new Set([before, after].flatMap((snapshot) => snapshot?.unseen ?? []));
  return [...unseen].map((path) => ({ path, reason: 'unseen' }));
}

/** `first` are the steps of the first undo. They alone show renames, since a restored file is a new one. */
export function chooseSteps(all: readonly Step[], rules: Rules, first = all): Choice {
  const paired = pairRenames(withoutGitsOwnWork(all));
  const { steps } = paired;
  const sources = new Set(steps.map(({ source }) => source));
  const renamed = newNamesIn(first);
  const hasLoss = rules.isOfTask && !rules.force && steps.some((step) => isLoss(step, steps));
  const shared = rules.force ? new Set() : sharedRepositories(steps);

  function reasonToLeave({ path, before, after, source }: WriteStep): Left['reason'] | undefined {
    if (source !== undefined || sources.has(path)) return undefined;
    if (after?.skipped) return after.skipped;
    // A file that was too large for the snapshot is kept when the undo comes to remove it.
    if (before?.skipped && (before.skipped !== 'limit' || isDirectory(before)))
      return before.skipped;
    if (shared.has(repositoryOf(path))) return 'repository';
    if (!rules.isOfTask || !before || (isDirectory(before) && (!after || isDirectory(after)))) {
      return undefined;
    }
    if (renamed.has(path)) return undefined;
    if ((after ?? before).isIgnored && !rules.include_ignored) return 'ignored';
    return hasLoss && !after ? 'afterLoss' : undefined;
  }

  const left = steps.flatMap((step) => {
    const reason = reasonToLeave(step);
    return reason ? [{ path: step.path, reason }] : [];
  });
  const chosen = without(steps, left);
  const mayOverwrite = (step: Step): boolean =>
    repositoryOf(step.path) !== undefined || Boolean(rules.include_ignored && isIgnored(step));
  return {
    steps: rules.force
      ? chosen.map((step) => ({ ...step, overwrites: mayOverwrite(step) }))
      : chosen,
    left: [...left, ...(first === all ? paired : pairRenames(withoutGitsOwnWork(first))).left],
  };
}

/** The new names of files that come back under their old ones, so that removing them loses nothing. */
function newNamesIn(steps: readonly Step[]): Set<string> {
  const restored = new Set(steps.flatMap(({ after }) => (after?.hash ? identityOf(after) : [])));
  const renamed = steps.filter(
    ({ before, after }) => before && !after && restored.has(identityOf(before)),
  );
  return new Set(renamed.map(({ path }) => path));
}

export const isIgnored = ({ before, after }: Step): boolean =>
  Boolean((after ?? before)?.isIgnored);

/** The steps that are neither at nor below a path that is left. A rename goes with both its ends. */
export function without(
  steps: readonly WriteStep[],
  left: readonly Pick<Left, 'path'>[],
): WriteStep[] {
  // SQLite would replay an old journal into a database that stays as it is.
  const tops = new Set(
    left.flatMap(({ path }) => ['', '-wal', '-shm', '-journal'].map((end) => path + end)),
  );
  for (const { path, source } of steps) {
    if (source !== undefined && (isAmong(tops, path) || isAmong(tops, source)))
      tops.add(path).add(source);
  }
  return steps.filter(({ path }) => !isAmong(tops, path));
}

/** The steps at or below `paths`, the other ends of their renames, and the directories that they need. */
export function within(steps: readonly WriteStep[], paths: readonly string[]): WriteStep[] {
  const isAsked = (path: string): boolean => paths.some((top) => isWithin(path, top));
  const chosen = new Set(steps.map(({ path }) => path).filter(isAsked));
  for (const { path, source } of steps) {
    if (source !== undefined && (isAsked(path) || isAsked(source))) chosen.add(path).add(source);
  }
  const needed = ancestorsOf(
    steps.filter(({ path, after }) => after && chosen.has(path)).map(({ path }) => path),
  );
  return steps.filter(
    ({ path, before }) => chosen.has(path) || (needed.has(path) && !isDirectory(before)),
  );
}

/** Something that nothing holds was deleted, and cannot be made again as a cache can. */
function isLoss({ before, after, source }: WriteStep, steps: readonly Step[]): boolean {
  if (!after?.skipped || source !== undefined || ['cache', 'special'].includes(after.skipped))
    return false;
  if (!before) return true;
  // Its name is in use again, and the file itself has another.
  const identity = identityOf(after);
  return (
    identityOf(before) !== identity &&
    steps.some((step) => step.before && identityOf(step.before) === identity)
  );
}

/** What is not kept can still come back if it was only renamed, as `node_modules` is with its project. */
function pairRenames(steps: readonly Step[]): Choice {
  const holders = new Map(
    steps.flatMap((step) => (step.before ? [[identityOf(step.before), step]] : [])),
  );
  const paired = new Map<string, WriteStep>();
  const left: Left[] = [];
  for (const step of steps) {
    const { path, before, after } = step;
    if (!after?.skipped || paired.has(path)) continue;
    const holder = holders.get(identityOf(after));
    if (!holder?.before || holder === step || paired.has(holder.path)) continue;
    if (overlap(path, holder.path)) continue;
    if ([before, holder.after].some((entry) => entry && (isDirectory(entry) || !entry.hash)))
      continue;
    const moved = {
      ...holder.before,
      hash: undefined,
      isTouched: undefined,
      skipped: after.skipped,
    };
    paired.set(path, { ...step, after: moved, source: holder.path });
    paired.set(holder.path, { ...holder, before: moved });
    const isIntact = isSameFile(moved, after) && !holder.before.isTouched;
    if (!isIntact && after.skipped !== 'moved') left.push({ path, reason: after.skipped });
  }
  const ends = new Set(paired.keys());
  const outside = steps.filter(({ path }) => !isAmong(ends, parentOf(path)));
  return { steps: outside.map((step) => paired.get(step.path) ?? step), left };
}

/**
 * A repository that stays never loses an object, since later commits may need it. Editors fetch
 * on their own, so the record of the last fetch is no part of a change either.
 */
function withoutGitsOwnWork(steps: readonly Step[]): Step[] {
  const tops = steps.filter(
    ({ path, before, after }) => path === repositoryOf(path) && !(before && after),
  );
  const whole = new Set(tops.map(({ path }) => path));
  return steps.filter(({ path, after }) => {
    const repository = repositoryOf(path);
    if (repository === undefined || whole.has(repository)) return true;
    return isGitObject(path) ? after !== undefined : !path.endsWith('/FETCH_HEAD');
  });
}

/** Repositories in which somebody worked meanwhile through another work tree, whose commits must stay. */
function sharedRepositories(steps: readonly Step[]): Set<string | undefined> {
  const elsewhere = steps.filter(
    ({ path, before, after }) =>
      before && after && path.startsWith(`${repositoryOf(path)}/worktrees/`),
  );
  return new Set(elsewhere.map(({ path }) => repositoryOf(path)));
}
