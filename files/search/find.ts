import type { Folder } from '../../settings/settings.js';
import { isVisible } from '../filters.js';
import { compileGlobs } from '../glob.js';
import { openDirectory, withOpened } from '../open.js';
import { Pacer } from '../pacer.js';
import { nameOf } from '../path.js';
import { walk } from '../walk.js';
import { candidates, openCandidate } from './candidates.js';
import { queueSearch } from './queue-search.js';
import type { SearchResult } from './search.js';

export interface FindRequest {
  readonly pattern: string;
  readonly offset: number;
  readonly limit: number;
  readonly includeIgnored: boolean;
  readonly maxEntries: number;
  readonly timeoutMs: number;
}

/** Finds regular files below a directory by name or relative path, in path order. */
export async function findFiles(
  folder: Folder,
  directory: string,
  request: FindRequest,
  signal: AbortSignal,
): Promise<SearchResult<{ path: string }> & { capped: boolean }> {
  const matches: { path: string }[] = [];
  let passed = 0;
  const collect = (path: string): 'stop' | undefined => {
    if (passed++ >= request.offset) matches.push({ path });
    return matches.length === request.limit ? 'stop' : undefined;
  };
  const find = request.includeIgnored ? findAll : findUnignored;
  const wants = compilePattern(request.pattern);
  const report = await find({ ...request, folder, directory, wants, collect }, signal);
  return { matches, hasMore: matches.length === request.limit, ...report };
}

interface Find extends FindRequest {
  readonly folder: Folder;
  readonly directory: string;
  readonly wants: (pathBelowDirectory: string) => boolean;
  readonly collect: (path: string) => 'stop' | undefined;
}

interface Report {
  skipped: number;
  capped: boolean;
  timedOut: boolean;
}

async function findAll(find: Find, signal: AbortSignal): Promise<Report> {
  const { folder, directory, maxEntries, wants, collect } = find;
  const prefixLength = directory === '' ? 0 : directory.length + 1;
  const report = await walk(
    folder,
    directory,
    {
      maxEntries,
      collect,
      select: (path, entry) =>
        (entry.isDirectory() || (entry.isFile() && wants(path.slice(prefixLength)))) &&
        isVisible(folder, path),
    },
    signal,
  );
  return { ...report, timedOut: false };
}

/** Asks ripgrep, so that find and search agree on what is ignored. */
function findUnignored(find: Find, signal: AbortSignal): Promise<Report> {
  const { folder, directory, wants, collect } = find;
  return queueSearch(find.timeoutMs, signal, (deadlines) =>
    withOpened(openDirectory, folder, directory, async ({ handle }) => {
      const report = { skipped: 0, capped: false, timedOut: false };
      const listing = { options: ['--files'], terminator: '\0', includeIgnored: false };
      const scan = { ...listing, folder, directory, handle, wants, stop: deadlines.scan };
      const pacer = new Pacer(signal);
      for await (const path of candidates(scan, report)) {
        if (pacer.due) await pacer.rest();
        const file = openCandidate(folder, path, report);
        if (!file) continue;
        file.handle.close();
        if (collect(path)) break;
      }
      return report;
    }),
  );
}

function compilePattern(pattern: string): (path: string) => boolean {
  // A leading `!` is part of a name here, and `./` is how many people anchor a path.
  const matches = compileGlobs([pattern.replace(/^!/, '\\!').replace(/^\.\//, '/')]);
  // By gitignore's rules, `*.md` would also match every file in a directory named `notes.md`.
  const byName = !pattern.replace(/^\*\*\/(?=.)/, '').includes('/');
  if (!byName) return matches;
  // Comparing the pattern's literal ending first rejects most names much faster than the matcher.
  const ending = pattern.split(/[^a-z\d._-]/).at(-1) ?? '';
  return (path) => path.endsWith(ending) && matches(nameOf(path));
}
