// Merges the task's steps with the workdir. Git is asked wherever the answer is not plain.
import { join, relative } from 'node:path';
import { findGitFolders } from '../../files/ignore/git-folders.js';
import { isWithin, joinPath, parentOf } from '../../files/path.js';
import { isInRepository } from '../../history/repository.js';
import {
  ancestorsOf,
  entryAt,
  isAmong,
  isDirectory,
  type Step,
  type Trees,
} from '../../history/tree.js';
import type { PathTest } from '../../history/visibility.js';
import { isInside } from '../../leases/is-inside.js';
import { TASK_DELETED, WORKDIR_DELETED } from '../merge/describe-conflict.js';
import { type Merged, mergeInGit } from '../merge/merge-in-git.js';
import { readRules } from '../merge/read-rules.js';
import type { MergeSite } from '../merge/scratch-repository.js';
import {
  asVersion,
  hasSameContent,
  isSame,
  mergeModes,
  type Side,
  type Version,
} from '../merge/version.js';
import { addConflicts } from './resolve.js';
import { findObstacles } from './to-steps.js';
import type { WorkdirView } from './workdir-view.js';

export interface MergeOrder {
  readonly workdir: WorkdirView;
  readonly isShown: PathTest;
  /** The folder that was copied. */
  readonly scope: string;
  /** The tree that `steps` start from. */
  readonly base: string;
  readonly steps: readonly Step[];
}

/** One path on the three sides. */
interface Triple {
  readonly path: string;
  readonly base: Version | undefined;
  readonly workdir: Version | undefined;
  readonly task: Version | undefined;
}

export async function mergeWork(site: MergeSite, order: MergeOrder): Promise<Merged> {
  const { workdir } = order;
  const changed = order.steps.filter(({ before, after }) => asVersion(before) ?? asVersion(after));
  await workdir.read(changed.map(({ path }) => path).filter((path) => asVersion(workdir.at(path))));
  const toTriple = ({ path, before, after }: Step): Triple => ({
    path,
    base: asVersion(before),
    workdir: asVersion(workdir.at(path)),
    task: asVersion(after),
  });
  const tracked = changed.filter(isForGit).map(toTriple);
  const moves = await findUsersMoves(order, tracked);
  // A file that both sides have lost may be one that the task moved and the user deleted.
  const isPlain = (triple: Triple): boolean =>
    Boolean((triple.workdir ?? triple.task) && mergePlainly(triple));
  const needsGit = moves.length > 0 || !tracked.every(isPlain);

  const merged: Merged = needsGit
    ? await askGit(site, order, [...tracked, ...moves])
    : { files: new Map(), conflicts: [] };
  for (const triple of changed.filter((step) => !needsGit || !isForGit(step)).map(toTriple)) {
    const plain = mergePlainly(triple);
    if (plain) merged.files.set(triple.path, plain.version);
    else merged.conflicts.push({ ...triple, cause: causeOfIgnored(triple) });
  }
  const known = new Set([...changed, ...moves].map(({ path }) => path));
  addConflicts(merged, await findObstacles(workdir, merged.files, known));
  return merged;
}

function causeOfIgnored({ workdir, task }: Triple): string {
  if (!workdir) return WORKDIR_DELETED;
  return task ? 'both changed it, and git ignores it' : TASK_DELETED;
}

/** What git ignores is taken whole, and has no say in where a folder was moved. */
const isForGit = ({ path, before, after }: Step): boolean =>
  !(before ?? after)?.isIgnored && !isInRepository(path);

/** Gives nothing if both sides changed the content, each in its own way. */
function mergePlainly({
  base,
  workdir,
  task,
}: Triple): { version: Version | undefined } | undefined {
  if (isSame(workdir, task)) return { version: workdir };
  if (isSame(workdir, base)) return { version: task };
  if (base?.kind !== 'file' || workdir?.kind !== 'file' || task?.kind !== 'file') return undefined;
  const mode = mergeModes(base.mode, workdir.mode, task.mode);
  if (hasSameContent(workdir, base)) return { version: { ...task, mode } };
  return [base, workdir].some((other) => hasSameContent(task, other))
    ? { version: { ...workdir, mode } }
    : undefined;
}

/**
 * The other files that the workdir has gained or lost, which may be the two ends of a rename. There
 * are none that matter if the task only edited files which are still in place.
 */
async function findUsersMoves(
  { workdir, isShown, scope, base }: MergeOrder,
  tasks: readonly Triple[],
): Promise<Triple[]> {
  if (tasks.every((triple) => triple.base && triple.workdir && triple.task)) return [];
  const known = new Set(tasks.map(({ path }) => path));
  const left = ancestorsOf(tasks.filter(({ task }) => !task).map(({ path }) => path));
  return (await workdir.changesSince(base)).flatMap((step) => {
    const { path } = step;
    const [before, after] = [asVersion(step.before), asVersion(step.after)];
    if (known.has(path) || !isWithin(path, scope) || !isForGit(step) || !before === !after)
      return [];
    // A file does not follow its folder if its content is not kept, or if a new path might show it.
    if (after && (!after.hash || (!isShown(path) && isAmong(left, parentOf(path))))) return [];
    return { path, base: before, workdir: after, task: before };
  });
}

/** Git sees each path from the top of the repository, where the patterns of its attributes start. */
async function askGit(
  site: MergeSite,
  order: MergeOrder,
  changed: readonly Triple[],
): Promise<Merged> {
  const { root } = order.workdir.folder;
  const repository = findGitFolders(join(root, order.scope));
  const isAllInside = changed.every(
    ({ path }) => repository && isInside(join(root, path), repository.workTree),
  );
  const top = repository && isAllInside ? repository.workTree : root;
  const [toTop, fromTop] = [
    (path: string) => relative(top, join(root, path)),
    (path: string) => relative(root, join(top, path)),
  ];

  const witnesses = findWitnesses(site.objects, order.base, changed);
  const sideOf = (name: 'base' | 'workdir' | 'task'): Side =>
    new Map([
      ...changed.flatMap((triple) =>
        triple[name] ? [[toTop(triple.path), triple[name]] as const] : [],
      ),
      ...[...witnesses].map(([path, version]) => [toTop(path), version] as const),
    ]);
  const sides = { base: sideOf('base'), workdir: sideOf('workdir'), task: sideOf('task') };
  const { files, conflicts } = await mergeInGit(
    site,
    sides,
    await readRules(top, repository, site.signal),
  );

  // A file that only the workdir has changed, and that git leaves in place, needs no write.
  const isNews = ([path, version]: readonly [string, Version | undefined]): boolean => {
    const own = sides.workdir.get(path);
    return own?.hash === undefined
      ? !own !== !version || version?.hash !== undefined
      : !isSame(own, version);
  };
  return {
    files: new Map([...files].filter(isNews).map(([path, version]) => [fromTop(path), version])),
    conflicts: conflicts.map((conflict) => ({ ...conflict, path: fromTop(conflict.path) })),
  };
}

/**
 * Git takes a folder for moved only if nothing is left in it. So each folder that has lost a file
 * brings one that neither side has touched, if it has any.
 */
function findWitnesses(trees: Trees, base: string, changed: readonly Triple[]): Side {
  const touched = new Set(changed.map(({ path }) => path));
  function findIn(folder: string, tree: string | undefined): [string, Version] | undefined {
    for (const [name, entry] of tree ? trees.getTree(tree) : []) {
      const path = joinPath(folder, name);
      if (touched.has(path) || !isForGit({ path, before: entry })) continue;
      const found = isDirectory(entry) ? findIn(path, entry.hash) : undefined;
      if (found) return found;
      // Its content plays no part, so git is not given it.
      if (asVersion(entry)) return [path, { ...entry, hash: undefined }];
    }
    return undefined;
  }
  const lost = changed.filter((triple) => triple.base && !(triple.workdir && triple.task));
  return new Map(
    [...ancestorsOf(lost.map(({ path }) => path))].flatMap((folder) => {
      const entry = entryAt(trees, base, folder);
      const found = isDirectory(entry) ? findIn(folder, entry?.hash) : undefined;
      return found ? [found] : [];
    }),
  );
}
