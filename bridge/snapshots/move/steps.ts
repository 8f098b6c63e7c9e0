import { parentOf } from '../../../files/path.js';
import type { Change } from '../compare.js';
import { isContainer } from './plan-move.js';
import type { Step } from './site.js';

/** The step that takes a change back. */
export const undoing = ({ path, before, after }: Change): Step => ({
  path,
  from: after,
  to: before,
});

export const reversed = ({ path, from, to }: Step): Step => ({ path, from: to, to: from });

/** The chosen steps, and the directories above them as ones that are only passed through. */
export function selectSteps(steps: readonly Step[], isChosen: (path: string) => boolean): Step[] {
  const isWanted = (step: Step): boolean => !isContainer(step) && isChosen(step.path);
  const above = new Set<string>();
  for (const { path } of steps.filter(isWanted)) {
    for (let at = parentOf(path); at !== '' && !above.has(at); at = parentOf(at)) above.add(at);
  }
  return steps.flatMap((step) => {
    if (isWanted(step)) return [step];
    const directory = step.to?.kind === 'directory' ? step.to : step.from;
    const isPassed = above.has(step.path) && directory?.kind === 'directory';
    return isPassed ? [{ path: step.path, from: directory, to: directory }] : [];
  });
}

/** Both lists as one. Where they share a path, the later step counts unless it changes nothing. */
export function mergeSteps(earlier: readonly Step[], later: readonly Step[]): Step[] {
  const byPath = new Map(earlier.map((step) => [step.path, step]));
  for (const step of later) {
    if (!isContainer(step) || !byPath.has(step.path)) byPath.set(step.path, step);
  }
  return [...byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Whether a path is one of `tops`, or lies below one. */
export function isAmong(tops: ReadonlySet<string>, path: string): boolean {
  if (tops.size === 0 || path === '') return false;
  return tops.has(path) || isAmong(tops, parentOf(path));
}
