// The files that change their path between the copy, the workdir and the result of an apply.
import type { Step } from '../../history/tree.js';
import { findMoves, type Moves } from '../merge/find-moves.js';
import type { Merged } from '../merge/merge-in-git.js';
import type { MergeSite } from '../merge/scratch-repository.js';
import { asVersion, hasSameContent, type Version } from '../merge/version.js';
import type { WorkdirView } from './workdir-view.js';

export interface Outcome {
  readonly workdir: WorkdirView;
  readonly merged: Merged;
  /** The task's. */
  readonly steps: readonly Step[];
}

/** How the workdir's files would move if the task won every conflict. None if nothing is at stake. */
export async function movesOfApply(
  site: MergeSite,
  { workdir, merged, steps }: Outcome,
): Promise<Moves> {
  const ofTask = new Map(steps.map((step) => [step.path, step]));
  const contested = merged.conflicts.filter(({ isUnread }) => !isUnread);
  const result = new Map([
    ...merged.files,
    ...contested.map(({ path, task }) => [path, task] as const),
  ]);
  await workdir.read([...result.keys()].filter((path) => asVersion(workdir.at(path))));
  const [before, after] = [new Map<string, Version>(), new Map<string, Version>()];
  for (const [path, version] of result) {
    const [step, there] = [ofTask.get(path), asVersion(workdir.at(path))];
    const base = asVersion(step?.before);
    if (there && !version) before.set(path, base?.hash ? base : there);
    if (version && !base && (step || !there)) after.set(path, asVersion(step?.after) ?? version);
  }
  const arriving = new Set([...after.keys()].map((path) => result.get(path)?.hash));
  const isIntact = (path: string): boolean => arriving.has(workdir.at(path)?.hash);
  if (contested.length === 0 && [...before.keys()].every(isIntact)) return new Map();
  // Git sees no rename where a file takes the place of another.
  const leaving = new Set([...before.values()].map(({ hash }) => hash));
  for (const [path, version] of result) {
    const isNew = version && !hasSameContent(version, workdir.at(path));
    if (isNew && leaving.has(version.hash)) after.set(path, version);
  }
  return findMoves(site, before, after);
}

/** For each file that the user has moved meanwhile, the path by which the copy knows it. */
export function pathsInCopy(site: MergeSite, { workdir, merged, steps }: Outcome): Promise<Moves> {
  const known = new Set(steps.map(({ path }) => path));
  const [now, earlier] = [new Map<string, Version>(), new Map<string, Version>()];
  for (const path of merged.files.keys()) {
    const there = asVersion(workdir.at(path));
    if (there && !known.has(path)) now.set(path, there);
  }
  for (const { path, before } of steps) {
    const base = asVersion(before);
    if (base && !workdir.at(path)) earlier.set(path, base);
  }
  return findMoves(site, now, earlier);
}
