import type { Folder } from '../../settings/settings.js';
import { isVisible } from '../filters.js';
import type { IgnoreRules } from '../ignore/rules.js';
import { Pacer } from '../pacer.js';
import { nameOf, parentOf } from '../path.js';
import type { Entry, Next } from '../walk.js';
import { FileGlob } from './file-glob.js';
import { PassedOver } from './passed-over.js';
import { queueSearch } from './queue-search.js';
import type { SearchResult } from './search.js';
import { ignoreRulesIn, type SelectionReport, selectFiles } from './selection.js';

export interface FindRequest {
  readonly pattern: string;
  readonly offset: number;
  readonly limit: number;
  readonly includeIgnored: boolean;
  readonly maxEntries: number;
  readonly timeoutMs: number;
}

export interface FindResult extends SearchResult<{ path: string }> {
  /** How many of `matches` are ignored files. */
  readonly ignoredMatches: number;
}

/** Finds regular files below a directory by name or relative path, in path order. */
export async function findFiles(
  folder: Folder,
  directory: string,
  request: FindRequest,
  signal: AbortSignal,
): Promise<FindResult> {
  const { includeIgnored, offset, limit } = request;
  const paths: string[] = [];
  let passed = 0;
  const selection = {
    folder,
    directory,
    include: new FileGlob(request.pattern, { deep: true }),
    passedOver: new PassedOver(folder),
    list: (_file: Entry, _directory: string, isSelected: boolean) => isSelected,
    visit({ path, type }: Entry): Next {
      if (type === 'file' && isVisible(folder, path) && passed++ >= offset) paths.push(path);
      return paths.length === limit ? 'stop' : undefined;
    },
  };
  const select = async (stop: AbortSignal): Promise<SelectionReport & { timedOut: boolean }> => {
    const skipIgnored = includeIgnored ? 'never' : 'always';
    const maxEntries = includeIgnored ? request.maxEntries : Number.POSITIVE_INFINITY;
    const report = await selectFiles({ ...selection, skipIgnored, maxEntries }, stop);
    signal.throwIfAborted();
    return { ...report, timedOut: stop.aborted };
  };
  // With ignored files, the walk is limited by its number of entries. Without, by its time.
  const ending = await (includeIgnored
    ? select(signal)
    : queueSearch(request.timeoutMs, signal, ({ scan }) => select(scan)));
  return {
    ...ending,
    matches: paths.map((path) => ({ path })),
    hasMore: paths.length === limit,
    passedOver: selection.passedOver.tallies,
    ignoredMatches: includeIgnored ? await countIgnored(folder, directory, paths, signal) : 0,
  };
}

async function countIgnored(
  folder: Folder,
  start: string,
  paths: readonly string[],
  signal: AbortSignal,
): Promise<number> {
  const pacer = new Pacer(signal);
  /** `undefined` stands for a directory that is ignored, with all that is in it. */
  const known = new Map<string, IgnoreRules | undefined>();
  function rulesIn(directory: string): IgnoreRules | undefined {
    if (known.has(directory)) return known.get(directory);
    const name = nameOf(directory);
    const parent = directory === start ? undefined : rulesIn(parentOf(directory));
    const inherited = parent?.ignores(name, true) ? undefined : parent?.enter(name);
    known.set(directory, directory === start ? ignoreRulesIn(folder, start) : inherited);
    return known.get(directory);
  }

  let count = 0;
  for (const path of paths) {
    if (pacer.due) await pacer.rest();
    if (rulesIn(parentOf(path))?.ignores(nameOf(path), false) ?? true) count += 1;
  }
  return count;
}
