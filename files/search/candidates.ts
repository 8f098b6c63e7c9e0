import { constants } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { ServerFsError } from '../../contract/errors.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import type { Folder } from '../../settings/settings.js';
import { hasCode, readError } from '../errors.js';
import { isVisible } from '../filters.js';
import { comesAfter, FirstInOrder } from '../first-in-order.js';
import { type Opened, openEntry } from '../open.js';
import { Pacer } from '../pacer.js';
import { joinPath } from '../path.js';
import { ripgrep } from './ripgrep.js';

export interface Scan {
  readonly folder: Folder;
  readonly directory: string;
  /** Open on `directory`. */
  readonly handle: DirectoryHandle;
  readonly includeIgnored: boolean;
  readonly glob?: string;
  /** Options that make ripgrep print each candidate's path, and then `terminator`. */
  readonly options: readonly string[];
  readonly terminator: string;
  readonly stop: AbortSignal;
  /** Is given the path relative to `directory`. */
  wants(path: string): boolean;
}

export interface ScanReport {
  skipped: number;
  timedOut: boolean;
}

/**
 * The visible paths that ripgrep names, in path order. ripgrep walks by name, so a directory that
 * is swapped for a link can lead it outside. Check each path with `openCandidate` before using it.
 */
export async function* candidates(scan: Scan, report: ScanReport): AsyncGenerator<string> {
  scan.handle.assertAccess(constants.R_OK | constants.X_OK);
  // ripgrep would use one thread if it sorted, so we sort. Only a very deep page needs a second round.
  for (let after = ''; ; ) {
    const firstPaths = await scanOnce(scan, after, report);
    const paths = await firstPaths.drain(new Pacer());
    yield* paths;
    if (!firstPaths.overflowed || report.timedOut) return;
    after = paths.at(-1) ?? '';
  }
}

/** A handle on a candidate, if it really is a regular file in the folder. */
export function openCandidate(
  folder: Folder,
  path: string,
  report: ScanReport,
): Opened | undefined {
  try {
    const entry = openEntry(folder, path);
    if (entry.stats.isFile()) return entry;
    entry.handle.close();
  } catch (error) {
    if (hasCode(error, 'RESOURCE_EXHAUSTED') || !(error instanceof ServerFsError)) throw error;
    // Its name on disk is not UTF-8.
    if (path.includes('\uFFFD')) report.skipped += 1;
  }
  return undefined;
}

const PATHS_PER_ROUND = 4096;
const VERSION_CONTROL = ['.git', '.hg', '.svn'];
const UNREADABLE = /^rg: \.\/(.+?): (?:IO error for operation on .*: )?Permission denied/;

async function scanOnce(scan: Scan, after: string, report: ScanReport): Promise<FirstInOrder> {
  const { folder, directory, handle, stop } = scan;
  const firstPaths = new FirstInOrder(PATHS_PER_ROUND);
  const options = [
    ...scan.options,
    ...(scan.includeIgnored ? ['--no-ignore'] : []),
    ...selection(scan),
  ];
  const onErrorLine = (line: string): void => {
    const [, unreadable] = UNREADABLE.exec(line) ?? [];
    if (after === '' && unreadable && isUnreadable(folder, joinPath(directory, unreadable))) {
      report.skipped += 1;
    }
  };

  const pacer = new Pacer();
  const decoder = new StringDecoder();
  let rest = '';
  if (!stop.aborted) {
    for await (const chunk of ripgrep({
      options,
      input: { directory: handle },
      stop,
      onErrorLine,
    })) {
      const printed = (rest + decoder.write(chunk)).split(scan.terminator);
      rest = printed.pop() ?? '';
      for (const dotted of printed) {
        if (pacer.due) await pacer.rest();
        const below = dotted.slice('./'.length);
        const path = joinPath(directory, below);
        if (comesAfter(path, after) && scan.wants(below) && isVisible(folder, path)) {
          firstPaths.add(path);
        }
      }
    }
  }
  report.timedOut ||= stop.aborted;
  return firstPaths;
}

/** The last glob wins, so ours follow the caller's: it cannot select hidden files or `.git`. */
function selection({ folder, glob }: Scan): string[] {
  const own = glob ? [`--glob=${toRipgrepGlob(glob)}`] : [];
  if (folder.filters.allow_hidden) {
    return ['--hidden', ...own, ...VERSION_CONTROL.map((name) => `--glob=!${name}`)];
  }
  // With no glob at all, ripgrep skips dotfiles by itself, and sooner.
  return glob ? [...own, '--glob=!.*'] : [];
}

/** To ripgrep, `./a` matches nothing, `#a` is a comment, and `a/` is the directory without its files. */
const toRipgrepGlob = (glob: string): string =>
  glob
    .replace(/^(!?)\.\//, '$1/')
    .replace(/^[^!/][^/]*\/$/, '**/$&')
    .replace(/^[^!].*\/$/, '$&**')
    .replace(/^#/, '\\#');

function isUnreadable(folder: Folder, path: string): boolean {
  if (!isVisible(folder, path)) return false;
  let entry: Opened | undefined;
  try {
    entry = openEntry(folder, path);
    entry.handle.assertAccess(constants.R_OK);
    return false;
  } catch (error) {
    return hasCode(readError(error, folder, path), 'ACCESS_DENIED');
  } finally {
    entry?.handle.close();
  }
}
