import { isUtf8 } from 'node:buffer';
import type { Resolution } from '../../contract/copies.js';
import { ServerFsError } from '../../contract/errors.js';
import { isWithin, normalisePath } from '../../files/path.js';
import type { Objects } from '../../history/store/objects.js';
import { ancestorsOf } from '../../history/tree.js';
import type { PathTest } from '../../history/visibility.js';
import type { Folder } from '../../settings/settings.js';
import type { Moves } from '../merge/find-moves.js';
import type { Merged } from '../merge/merge-in-git.js';
import { contentOf } from '../merge/scratch-repository.js';
import { fromMergeable, markOf } from '../merge/utf-16.js';
import type { Conflict, Version } from '../merge/version.js';

interface Site {
  readonly folder: Folder;
  readonly objects: Objects;
  readonly isShown: PathTest;
}

/** A path has one conflict, the first that was found. */
export function addConflicts({ conflicts }: Merged, more: readonly Conflict[]): void {
  const known = new Set(conflicts.map(({ path }) => path));
  for (const conflict of more) if (!known.has(conflict.path)) conflicts.push(conflict);
}

/**
 * Settles in `merged.files` each conflict that a resolution names, itself or by a folder above it.
 * The nearest resolution counts, and settles both ends of a move. Gives the conflicts that remain.
 */
export function resolveConflicts(
  site: Site,
  { files, conflicts }: Merged,
  moves: Moves,
  resolutions: readonly Resolution[],
): Conflict[] {
  const nearestFirst = resolutions
    .map((resolution) => ({ ...resolution, path: normalisePath(site.folder, resolution.path) }))
    .sort((a, b) => b.path.length - a.path.length);
  // What the caller may not see, it may only leave as it is.
  const settles = ({ path, use }: Resolution, conflict: Conflict): boolean =>
    site.isShown(conflict.path)
      ? use
        ? isWithin(conflict.path, path)
        : conflict.path === path
      : use === 'workdir' && site.isShown(path) && isWithin(conflict.path, path);

  for (const [index, resolution] of nearestFirst.entries()) {
    const isRepeated = nearestFirst.findIndex(({ path }) => path === resolution.path) < index;
    if (!isRepeated && conflicts.some((conflict) => settles(resolution, conflict))) continue;
    const fault = isRepeated ? 'is given twice' : 'names no conflict that it could settle';
    throw new ServerFsError(
      'INVALID_REQUEST',
      `resolutions: ${JSON.stringify(resolution.path)} ${fault}. Nothing was changed. Leave it out, and apply again.`,
    );
  }

  const otherEnds = new Map(
    [...moves].flatMap(
      ([from, to]) =>
        [
          [from, to],
          [to, from],
        ] as const,
    ),
  );
  const byPath = new Map(conflicts.map((conflict) => [conflict.path, conflict]));
  const sideOf = ({ use }: Resolution, { task }: Conflict): 'task' | 'workdir' =>
    use ?? (task ? 'task' : 'workdir');

  function resolutionFor(conflict: Conflict): Resolution | undefined {
    const other = byPath.get(otherEnds.get(conflict.path) ?? '');
    const own = nearestFirst.find((each) => settles(each, conflict));
    const others = other && nearestFirst.find((each) => settles(each, other));
    if (!others || own?.path === conflict.path || (own && own.path.length >= others.path.length))
      return own;
    const use = sideOf(others, other);
    return use === 'workdir' || site.isShown(conflict.path) ? { path: conflict.path, use } : own;
  }

  const chosen = new Map<string, Version | undefined>();
  const left: string[] = [];
  const unsettled: Conflict[] = [];
  // A folder comes after its content, since what wins there decides for all that is below.
  for (const conflict of conflicts.toSorted((a, b) => b.path.length - a.path.length)) {
    const { path, isUnread, hasFolder } = conflict;
    const resolution = resolutionFor(conflict);
    if (!resolution) unsettled.push(conflict);
    if (!resolution || isUnread) continue;
    const { use, content = '' } = resolution;
    const version = use ? conflict[use] : withContent(site, conflict, content);
    const isLeft = sideOf(resolution, conflict) === 'workdir';
    if (isLeft) left.push(path);
    if (hasFolder && (version || use === 'workdir')) {
      for (const inner of chosen.keys()) if (isWithin(inner, path)) chosen.delete(inner);
    }
    if (hasFolder && version && !isLeft) {
      for (const inner of files.keys()) if (isWithin(inner, path)) files.delete(inner);
    }
    // A file that git has moved stays under its old name, rather than arrive as the workdir has it.
    if (use !== 'workdir' || !otherEnds.has(path)) chosen.set(path, version);
  }
  leaveOut(files, left, otherEnds);
  for (const [path, version] of chosen) files.set(path, version);
  return unsettled;
}

/**
 * Takes out of `files` what depends on a path that stays as the workdir has it: a file that needs
 * its place, and the other end of its move, since half a move would lose a file or double it.
 */
function leaveOut(
  files: Merged['files'],
  paths: readonly string[],
  otherEnds: ReadonlyMap<string, string>,
): void {
  const folders = ancestorsOf(files.keys());
  const left = new Set(paths);
  for (const path of left) {
    const below = folders.has(path) ? [...files.keys()].filter((at) => isWithin(at, path)) : [];
    const above = [...ancestorsOf([path])].filter((at) => files.get(at));
    for (const each of [otherEnds.get(path) ?? path, ...below, ...above]) left.add(each);
    files.delete(path);
  }
}

/** The file keeps its byte order mark, its encoding and its line endings. */
function withContent({ objects }: Site, { path, workdir, task }: Conflict, text: string): Version {
  const model = [workdir, task].find((version) => version?.kind === 'file');
  const old = model && contentOf(objects, model);
  if (!model || !old || !isUtf8(old) || old.includes(0)) {
    const message = `resolutions: ${JSON.stringify(path)} is not Unicode text, so give \`use\`. Nothing was changed.`;
    throw new ServerFsError('INVALID_REQUEST', message);
  }
  const oldText = old.toString();
  const lines = oldText.includes('\r\n') ? text.replaceAll(/\r?\n/g, '\r\n') : text;
  const bytes = fromMergeable(Buffer.from(markOf(oldText) + lines.replace(/^\uFEFF/, '')));
  return { ...model, hash: objects.put(bytes), size: bytes.length };
}
