import { ServerFsError } from '../../contract/errors.js';
import type { Handle } from '../../linux/handle.js';
import type { Folder } from '../../settings/settings.js';
import { pathError } from '../errors.js';
import { openDirectory, openFile, statEntry, withOpened } from '../open.js';
import { Pacer } from '../pacer.js';
import { assertDecodes } from '../text/assert-decodes.js';
import { type Encoding, UTF8 } from '../text/encoding.js';
import { asTextFile } from '../text/text-file.js';
import { candidates, openCandidate, type ScanReport } from './candidates.js';
import { type Match, MatchPage, type PageShape } from './match-page.js';
import { LINE_FORMAT, printedLines } from './printed-lines.js';
import { type Deadlines, queueSearch } from './queue-search.js';
import { FIRST_FILE_FD, ripgrep } from './ripgrep.js';

export interface SearchRequest extends PageShape {
  readonly query: string;
  readonly regex: boolean;
  readonly caseSensitive: boolean;
  readonly glob: string | undefined;
  readonly includeIgnored: boolean;
  readonly encoding: Encoding;
  readonly maxFileBytes: number;
  readonly timeoutMs: number;
}

export interface SearchResult<Item> extends ScanReport {
  readonly matches: Item[];
  /** Whether a next page may have more. */
  readonly hasMore: boolean;
}

/**
 * Finds lines below a directory, or in one file, in path order. One ripgrep walks the tree and
 * names files. A second reads those through handles opened inside the folder, and only its lines are returned.
 */
export async function searchText(
  folder: Folder,
  path: string,
  request: SearchRequest,
  signal: AbortSignal,
): Promise<SearchResult<Match>> {
  if (request.query.includes('\n') || `${request.query}${request.glob}`.includes('\0')) {
    const detail = 'a query is one line of text, with no NUL. Search for one of its lines.';
    throw new ServerFsError('SEARCH_FAILED', detail);
  }
  return queueSearch(request.timeoutMs, signal, async (deadlines) => {
    const page = new MatchPage(request);
    const report = { skipped: 0, timedOut: false };
    const searchIn = statEntry(folder, path)?.isFile() ? searchFile : searchTree;
    await searchIn({ folder, request, deadlines, page, report }, path);
    return { matches: page.matches, hasMore: page.hasMore, ...report };
  });
}

interface Search {
  readonly folder: Folder;
  readonly request: SearchRequest;
  readonly deadlines: Deadlines;
  readonly page: MatchPage;
  readonly report: ScanReport;
}

interface OpenFile {
  readonly path: string;
  readonly handle: Handle;
}

const FILES_PER_RUN = 128;

function searchFile(search: Search, path: string): Promise<void> {
  const { folder, request, deadlines, page } = search;
  return withOpened(openFile, folder, path, async (file) => {
    if (file.stats.size > request.maxFileBytes) {
      const detail = `is over the search limit of ${request.maxFileBytes} bytes. Use read_text_file.`;
      throw pathError('SEARCH_FAILED', folder, path, detail);
    }
    const text = await asTextFile(folder, path, file, request.encoding);
    await readMatches(search, [{ path, handle: file.handle }]);
    // In another encoding an accent has other bytes, so finding nothing would prove nothing.
    if (page.matches.length === 0 && /\P{ASCII}/u.test(request.query)) {
      await assertDecodes(text, deadlines.scan);
    }
  });
}

function searchTree(search: Search, directory: string): Promise<void> {
  const { folder, request, deadlines, page, report } = search;
  return withOpened(openDirectory, folder, directory, async ({ handle }) => {
    const options = [
      ...matching(request),
      // ripgrep flushes at a line feed. `--count` prints one, and `--files-with-matches` does not.
      '--count',
      '--max-count=1',
      `--max-filesize=${request.maxFileBytes}`,
    ];
    const { includeIgnored, glob } = request;
    const scan = { folder, directory, handle, includeIgnored, glob, options, stop: deadlines.scan };
    const paths = candidates({ ...scan, terminator: '\u{0}1\n', wants: () => true }, report);

    while (!page.hasMore && !deadlines.confirm.aborted) {
      const files: OpenFile[] = [];
      try {
        await openNext(search, paths, files);
        if (files.length === 0) return;
        await readMatches(search, files);
      } finally {
        for (const file of files) file.handle.close();
      }
    }
    report.timedOut ||= !page.hasMore;
  });
}

/** Adds to `files`, so that the caller can close what was opened before a failure. */
async function openNext(
  { folder, request, report }: Search,
  paths: AsyncIterator<string, void>,
  files: OpenFile[],
): Promise<void> {
  const pacer = new Pacer();
  // Each candidate should hold a match, and one past the page shows that there is more.
  while (files.length < Math.min(request.offset + request.limit + 1, FILES_PER_RUN)) {
    if (pacer.due) await pacer.rest();
    const { done, value: path } = await paths.next();
    if (done) return;
    const file = openCandidate(folder, path, report);
    if (file && file.stats.size <= request.maxFileBytes) files.push({ path, handle: file.handle });
    else if (file) file.handle.close();
  }
}

async function readMatches(search: Search, files: readonly OpenFile[]): Promise<void> {
  const { request, deadlines, page, report } = search;
  const output = ripgrep({
    options: [
      ...matching(request),
      ...LINE_FORMAT,
      '--threads=1',
      // These files begin as text. Keep searching past a later NUL, such as a power cut leaves.
      '--text',
      `--context=${request.contextLines}`,
    ],
    input: { files: files.map(({ handle }) => handle) },
    stop: deadlines.confirm,
  });
  const pacer = new Pacer();
  const undecodable = new Set<number>();
  for await (const { fd, text, ...line } of printedLines(output)) {
    if (pacer.due) await pacer.rest();
    if (text === undefined && line.isMatch) undecodable.add(fd);
    const { path = '' } = files[fd - FIRST_FILE_FD] ?? {};
    const isMatch = line.isMatch && text !== undefined;
    if (!page.add({ ...line, path, isMatch, text: text ?? '\uFFFD' })) break;
  }
  report.skipped += undecodable.size;
  report.timedOut ||= deadlines.confirm.aborted;
}

function matching({ query, regex, caseSensitive, encoding }: SearchRequest): string[] {
  // `(?R)` lets `$` match before a CRLF. An empty literal would match once for every byte.
  const pattern =
    regex || query === ''
      ? [`--regexp=(?R)${query || '^'}`]
      : ['--fixed-strings', `--regexp=${query}`];
  return [
    ...pattern,
    caseSensitive ? '--case-sensitive' : '--ignore-case',
    ...(encoding === UTF8 ? [] : [`--encoding=${encoding.name}`]),
  ];
}
