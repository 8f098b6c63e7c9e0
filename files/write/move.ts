import type { Log } from '../../contract/log.js';
import { renameWithoutReplacing } from '../../linux/rename.js';
import type { Folder } from '../../settings/settings.js';
import { pathError } from '../errors.js';
import { isVisible } from '../filters.js';
import { assertFile } from '../open.js';
import { isWithin } from '../path.js';
import { revisionOf } from '../revision.js';
import { type Entry, walkFolder } from '../walk.js';
import { changeEntry, changeEntryAtOnce, statOf } from './change-entry.js';
import { oneAtATime } from './one-at-a-time.js';

export interface Move {
  readonly from: string;
  readonly to: string;
  readonly maxEntries: number;
}

/** Renames a file or directory to a free name, and gives its revision there. Paths are normalised. */
export function movePath(
  folder: Folder,
  move: Move,
  log: Log,
  signal: AbortSignal,
): Promise<string> {
  // One at a time, or a second move could change a tree between its check and its rename.
  return oneAtATime('move', () =>
    changeEntry(folder, move.from, 'alter', log, async (source) => {
      const stats = statOf(source);
      if (stats.isDirectory()) await assertTreeMayMove(folder, move, signal);
      else assertFile(folder, move.from, stats);

      return changeEntryAtOnce(folder, move.to, 'create', log, async (destination) => {
        renameWithoutReplacing(source.systemPath, destination.systemPath);
        return revisionOf(statOf(destination));
      });
    }),
  );
}

/** Refuses a move that would hide or expose an entry, since some filters match on the whole path. */
export async function assertTreeMayMove(
  folder: Folder,
  move: Move,
  signal?: AbortSignal,
): Promise<void> {
  const { from, to, maxEntries } = move;
  if (to !== from && isWithin(to, from)) {
    throw pathError('INVALID_REQUEST', folder, from, 'cannot move into itself.');
  }
  if (folder.reservedPaths.some((reserved) => isWithin(reserved, from) || isWithin(reserved, to))) {
    throw pathError(
      'RESERVED_PATH',
      folder,
      from,
      "cannot move there without the server's own files.",
    );
  }
  if (folder.filters.extra_deny_globs.length === 0) return;

  const refusal = (why: string): Error =>
    pathError(
      'DENIED_PATH',
      folder,
      from,
      `cannot move as a whole: ${why}. Move its files one by one.`,
    );
  const select = ({ path, type }: Entry): boolean => {
    const visible = isVisible(folder, path);
    if (visible !== isVisible(folder, to + path.slice(from.length))) {
      throw refusal('the deny list treats the two places differently');
    }
    return visible && type === 'directory';
  };
  const report = await walkFolder(folder, { maxEntries, select }, { start: from, signal });
  if (report.capped || report.skipped > 0) {
    throw refusal('not all of it can be checked against the deny list');
  }
}
