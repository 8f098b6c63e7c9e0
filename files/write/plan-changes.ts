// Checks a list of moves, copies and deletions against the folder as the earlier ones will leave it.
import { constants } from 'node:fs';
import type { Folder } from '../../settings/settings.js';
import { checkAll } from '../check-all.js';
import { checkPath } from '../check-path.js';
import { pathError } from '../errors.js';
import { assertChangeable } from '../filters.js';
import { locateNew } from '../locate.js';
import { assertFile, openDirectory, openFile, statEntry, withOpened } from '../open.js';
import { isWithin, joinPath, nameOf, parentOf } from '../path.js';
import { assertMayTake, type PathChange } from './check-tree.js';

export interface PlannedChange extends PathChange {
  /** How many files it takes, by what is on disk now. */
  readonly files: number;
}

export async function planChanges(
  folder: Folder,
  changes: readonly PathChange[],
  limits: { readonly maxEntries: number; readonly signal: AbortSignal },
): Promise<PlannedChange[]> {
  const plan = new Plan(folder);
  return checkAll(changes, async ({ action, ...typed }) => {
    const path = await locateNew(folder, checkPath(folder, typed.path));
    assertChangeable(folder, path);
    const kind = plan.kindAt(path);
    if (!kind) throw pathError('PATH_NOT_FOUND', folder, path, 'does not exist by then.');
    if (action !== 'copy') await plan.assertWritableAround(path);
    const destination = typed.destination && (await plan.checkDestination(path, typed.destination));
    const change = { action, path, destination };

    let files = 0;
    for (const [now, then] of plan.sourcesOf(path)) {
      const stats = statEntry(folder, now);
      const to = destination && destination + then.slice(path.length);
      if (stats?.isDirectory()) {
        files += await assertMayTake(folder, { action, path: now, destination: to }, limits);
      } else if (stats) {
        assertFile(folder, now, stats);
        if (to) assertChangeable(folder, to);
        if (action !== 'move') openFile(folder, now).handle.close();
        files += 1;
      }
    }
    plan.changes.push(change);
    return { ...change, files };
  });
}

class Plan {
  readonly changes: PathChange[] = [];
  readonly #folder: Folder;

  constructor(folder: Folder) {
    this.#folder = folder;
  }

  kindAt(path: string): 'directory' | 'other' | undefined {
    const origin = this.#originOf(path);
    if (origin === MADE) return 'directory';
    const stats = origin === undefined ? undefined : statEntry(this.#folder, origin);
    return stats && (stats.isDirectory() ? 'directory' : 'other');
  }

  /** All that will be at `path` or have been put below it: where it is now, and where then. */
  sourcesOf(path: string): [now: string, then: string][] {
    const arrivals = this.changes.flatMap(({ destination }) => destination ?? []);
    return [...new Set([path, ...arrivals.filter((each) => isWithin(each, path))])].flatMap(
      (then): [string, string][] => {
        const now = this.#originOf(then, false);
        return typeof now === 'string' ? [[now, then]] : [];
      },
    );
  }

  /** Gives the whole new path. One that ends with `/` is the directory to put `path` in. */
  async checkDestination(path: string, typed: string): Promise<string> {
    const folder = this.#folder;
    const wanted = checkPath(folder, typed.endsWith('/') ? typed + nameOf(path) : typed);
    const destination = joinPath(await locateNew(folder, parentOf(wanted)), nameOf(wanted));
    assertChangeable(folder, destination);
    if (this.kindAt(destination)) {
      const detail = 'already exists. Choose another name, or end it with "/" to go inside it.';
      throw pathError('PATH_ALREADY_EXISTS', folder, destination, detail);
    }
    if (isWithin(destination, path)) {
      throw pathError('INVALID_REQUEST', folder, path, 'cannot go into itself.');
    }
    if (destination.split('/').some((name) => Buffer.byteLength(name) > 255)) {
      throw pathError('INVALID_REQUEST', folder, destination, 'has a name of over 255 bytes.');
    }
    await this.assertWritableAround(destination);
    return destination;
  }

  /** Checks the nearest directory above `path` that exists. */
  async assertWritableAround(path: string): Promise<void> {
    const parent = parentOf(path);
    const kind = this.kindAt(parent);
    if (!kind) return this.assertWritableAround(parent);
    if (kind === 'other') {
      throw pathError('NOT_A_DIRECTORY', this.#folder, parent, 'is not a directory.');
    }
    const origin = this.#originOf(parent);
    if (typeof origin !== 'string') return;
    await withOpened(openDirectory, this.#folder, origin, async ({ handle }) =>
      handle.assertAccess(constants.W_OK | constants.X_OK),
    );
  }

  /** Where to look on disk now for what will be at `path`. `undefined` if it will have gone. */
  #originOf(path: string, countsParents = true): string | typeof MADE | undefined {
    let origin = path;
    let isParent = false;
    for (const { action, path: from, destination } of this.changes.toReversed()) {
      if (destination && isWithin(origin, destination)) {
        origin = from + origin.slice(destination.length);
      } else if (action !== 'copy' && isWithin(origin, from)) {
        return isParent ? MADE : undefined;
      } else if (countsParents && destination && isWithin(destination, origin)) {
        isParent = true;
      }
    }
    return isParent && !statEntry(this.#folder, origin) ? MADE : origin;
  }
}

/** A directory that an earlier change makes as a parent. */
const MADE = Symbol('made');
