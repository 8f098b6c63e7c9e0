// Makes a conflict of each file in which an apply would drop uncommitted work.
import { join } from 'node:path';
import { readIfPresent, toByteString } from '../../files/ignore/bytes.js';
import { MAX_INDEX_BYTES } from '../../files/ignore/tracked-paths.js';
import { entryAt, identityOf } from '../../history/tree.js';
import { findDroppedWork, type Replacement } from '../merge/dropped-work.js';
import type { Moves } from '../merge/find-moves.js';
import type { MergeSite } from '../merge/scratch-repository.js';
import { asVersion, type Conflict, hasSameContent } from '../merge/version.js';
import type { Work } from '../work.js';
import { type Outcome, pathsInCopy } from './moves.js';

export async function findDrops(
  site: MergeSite,
  outcome: Outcome,
  { start, base, now }: Work,
  moves: Moves,
  copyRoot: string,
): Promise<Conflict[]> {
  const { objects } = site;
  const { workdir, merged, steps } = outcome;
  const { files, conflicts } = merged;
  const contested = new Set(conflicts.map(({ path }) => path));
  const ofTask = new Map(steps.map((step) => [step.path, step]));
  const earlierPaths = await pathsInCopy(site, outcome);
  const isNew = (path: string): boolean => !contested.has(path) && !asVersion(workdir.at(path));
  const arriving = new Set([...files].map(([path, file]) => isNew(path) && file?.hash));

  const replacements = [...files.keys()].flatMap((path): Replacement | [] => {
    const [to, inCopy] = [moves.get(path) ?? path, earlierPaths.get(path) ?? path];
    const there = asVersion(workdir.at(path));
    if (contested.has(path) || contested.has(to)) return [];
    const isElsewhere =
      there?.hash && arriving.has(there.hash) && !hasSameContent(there, files.get(to));
    if (isElsewhere) return [];
    const [atStart, applied] = [start, base].map(({ tree }) =>
      asVersion(entryAt(objects, tree, path)),
    );
    const [before, after] = [
      ofTask.get(inCopy)?.before,
      ofTask.get(moves.get(path) ?? inCopy)?.after,
    ];
    return {
      path,
      there,
      users: hasSameContent(there, applied) ? atStart : there,
      merged: files.get(to),
      inCopy,
      base: asVersion(before),
      isEditedInPlace: Boolean(before && after && identityOf(before) === identityOf(after)),
    };
  });

  /** A discarded copy is only in the history, and a repository around the workdir only on disk. */
  function indexInCopy(top: string): Buffer {
    const path = join(top, '.git/index');
    const hash = entryAt(objects, now.tree, path)?.hash;
    const options = { maxBytes: MAX_INDEX_BYTES, followLink: false };
    const bytes = hash
      ? objects.get(hash)
      : readIfPresent(toByteString(join(copyRoot, path)), options);
    return bytes ?? Buffer.alloc(0);
  }

  const dropSite = { ...site, root: workdir.folder.root, since: base.takenAt, indexInCopy };
  return (await findDroppedWork(dropSite, replacements)).map(({ path, there, merged: result }) => ({
    path,
    cause: result
      ? 'the task took back or wrote over a change that the user has not committed'
      : 'the task deleted it, and no commit has what is in it',
    workdir: there,
    task: files.get(path),
  }));
}
