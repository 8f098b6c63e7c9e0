import { isUtf8 } from 'node:buffer';
import type { Resolution } from '../../contract/copies.js';
import { ServerFsError } from '../../contract/errors.js';
import { isWithin, normalisePath } from '../../files/path.js';
import type { Objects } from '../../history/store/objects.js';
import type { PathTest } from '../../history/visibility.js';
import type { Folder } from '../../settings/settings.js';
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
 * The nearest resolution counts. Gives the conflicts that remain.
 */
export function resolveConflicts(
  site: Site,
  { files, conflicts }: Merged,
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

  // A folder comes after its content, since what wins there decides for all that is below.
  return conflicts
    .toSorted((a, b) => b.path.length - a.path.length)
    .filter((conflict) => {
      const resolution = nearestFirst.find((each) => settles(each, conflict));
      if (!resolution) return true;
      if (conflict.isUnread) return false;
      const { use, content = '' } = resolution;
      const version = use ? conflict[use] : withContent(site, conflict, content);
      if (conflict.hasFolder && (version || use === 'workdir')) {
        for (const path of files.keys()) if (isWithin(path, conflict.path)) files.delete(path);
      }
      files.set(conflict.path, version);
      return false;
    });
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
