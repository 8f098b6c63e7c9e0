import type { Folder } from '../settings/settings.js';
import { isVisible } from './filters.js';
import type { IgnoreRules } from './ignore/rules.js';
import { nameOf } from './path.js';
import { ignoreRulesIn, VERSION_CONTROL } from './search/selection.js';
import { type Walker, walkFolder } from './walk.js';

export interface TreeRequest {
  readonly depth: number;
  readonly offset: number;
  readonly limit: number;
  readonly maxEntries: number;
}

/** The path of an entry's directory, and its name, which ends with `/` for a directory. */
export type TreeEntry = readonly [directory: string, name: string];

/**
 * One page of the visible entries down to `depth`, level by level, so that a page which is cut
 * short still shows the whole outline. An ignored directory is named, but not entered.
 */
export async function listTree(
  folder: Folder,
  start: string,
  { depth, offset, limit, maxEntries }: TreeRequest,
  signal: AbortSignal,
): Promise<{ entries: TreeEntry[]; hasMore: boolean; capped: boolean }> {
  const end = offset + limit;
  const levels: TreeEntry[][] = [];
  const isFullAt = (level: number): boolean =>
    levels.slice(0, level + 1).reduce((count, { length }) => count + length, 0) > end;
  const walker: Walker<{ level: number; rules: IgnoreRules }> = {
    maxEntries,
    enter: ({ path, names }, parent) => ({
      level: parent ? parent.level + 1 : 0,
      rules: parent?.rules.enter(nameOf(path), names) ?? ignoreRulesIn(folder, path),
    }),
    select: ({ path }) => isVisible(folder, path),
    visit({ name, type }, { path, state: { level, rules } }) {
      if (isFullAt(level)) return 'skip';
      levels[level] ??= [];
      levels[level].push([path, type === 'directory' ? `${name}/` : name]);
      if (type !== 'directory' || level + 1 === depth || isFullAt(level + 1)) return 'skip';
      return VERSION_CONTROL.includes(name) || rules.ignores(name, true) ? 'skip' : undefined;
    },
  };
  const { capped } = await walkFolder(folder, walker, { start, signal });
  const entries = levels.flat();
  return { entries: entries.slice(offset, end), hasMore: entries.length > end, capped };
}
