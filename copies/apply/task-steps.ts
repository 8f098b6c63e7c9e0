// Puts a copy's steps in terms of the workdir, which never had what the set-up wrote, and which
// still has all that was only lent.
import { constants } from 'node:fs';
import { join } from 'node:path';
import { refusalOf } from '../../files/filters.js';
import { isWithin } from '../../files/path.js';
import { type Entry, entryAt, isDirectory, type Step } from '../../history/tree.js';
import { readAttributes } from '../../linux/xattr.js';
import type { CopyRow } from '../../persistence/copies.js';
import { isSame } from '../merge/version.js';
import { appliesOf, snapshotAt } from '../records.js';
import type { CopyServices } from '../services.js';
import { filesOf, type Work } from '../work.js';
import type { WorkdirView } from './workdir-view.js';

export async function stepsForWorkdir(
  services: CopyServices,
  copy: CopyRow,
  { steps, start, now }: Work,
  workdir: WorkdirView,
): Promise<Step[]> {
  const { objects, changes } = services.history;
  const origin = snapshotAt(services, copy.copy_id, 'origin');
  const lent = copy.layout_json?.loans.filter(({ kind }) => kind === 'data') ?? [];
  const byPath = new Map<string, Step>();

  const replaced = appliesOf(services, copy).flatMap(({ id }) => changes.get(id)?.before ?? []);

  /** The task began with a lent file that is unchanged since, or that an undo has put back. */
  function asLent(path: string): Entry | undefined {
    const entry = workdir.at(path);
    const isPutBack = replaced.some(({ tree }) => isSame(entryAt(objects, tree, path), entry));
    if (!entry || (entry.changedAt >= start.takenAt && !isPutBack)) return undefined;
    return { ...entry, isIgnored: true };
  }

  for (const step of steps) {
    const { path, before, after } = step;
    if (refusalOf(workdir.folder, path) === 'RESERVED_PATH') continue;
    if (lent.some((loan) => isWithin(path, loan.path))) {
      if (hidesLent(join(filesOf(services, copy).root, path), step)) {
        for (const [inner, entry] of await workdir.allAt(path)) {
          if (inner !== path && entryAt(objects, now.tree, inner)) continue;
          byPath.set(inner, { path: inner, before: { ...entry, isIgnored: true } });
        }
        if (isWhiteout(after)) continue;
      }
      if (!before && !isDirectory(after)) await workdir.read([path]);
      const known = before ?? (isDirectory(after) ? undefined : asLent(path));
      byPath.set(path, { path, before: known, after });
    } else if (origin && isSame(before, entryAt(objects, start.tree, path))) {
      byPath.set(path, { path, before: entryAt(objects, origin.tree, path), after });
    } else {
      byPath.set(path, step);
    }
  }
  return [...byPath.values()];
}

/** An overlay marks a deleted entry with a device, and a folder that was made anew with an attribute. */
function hidesLent(place: string, { before, after }: Step): boolean {
  if (isWhiteout(after)) return true;
  if (!isDirectory(after) || isDirectory(before)) return false;
  return readAttributes(place).get('user.overlay.opaque')?.toString() === 'y';
}

const isWhiteout = (entry: Entry | undefined): boolean =>
  entry !== undefined && (entry.mode & constants.S_IFMT) === constants.S_IFCHR;
