import { constants } from 'node:fs';
import { ServerFsError } from '../../contract/errors.js';
import type { Folder } from '../../settings/settings.js';
import { readError } from '../errors.js';
import { isVisible } from '../filters.js';
import { openDirectory, statEntry, withOpened } from '../open.js';
import { decode } from '../text/text-file.js';
import type { Next } from '../walk.js';
import { FileGlob } from './file-glob.js';
import { FirstPass } from './first-pass.js';
import { type Match, MatchPage, type PageShape } from './match-page.js';
import type { OpenText, TextRequest } from './open-text.js';
import { PassedOver, type Tally } from './passed-over.js';
import { missesOtherAccents, type Query } from './query.js';
import { queueSearch } from './queue-search.js';
import { openForSearch, type Reading, readCandidates, readMatches } from './read-matches.js';
import { type Selection, selectFiles } from './selection.js';

export interface SearchRequest extends Query, PageShape, TextRequest {
  readonly glob: string | undefined;
  readonly includeIgnored: boolean;
  readonly timeoutMs: number;
}

export interface SearchResult<Item> {
  readonly matches: Item[];
  /** Whether a next page may have more. */
  readonly hasMore: boolean;
  readonly passedOver: readonly Tally[];
  /** Whether there were more entries than a walk may visit. */
  readonly capped: boolean;
  readonly timedOut: boolean;
  /** Whether an ignore file was too large to read, so that what it names was not left out. */
  readonly skippedIgnoreFile: boolean;
}

export interface TextResult extends SearchResult<Match> {
  /** False if the walk and the glob left no file to search. */
  readonly hadFiles: boolean;
  readonly missesOtherAccents: boolean;
  /** The matches of all pages. */
  readonly total: number;
  /** Whether counting stopped early. */
  readonly isTotalCut: boolean;
}

type Ending = Pick<TextResult, 'capped' | 'timedOut' | 'hadFiles' | 'skippedIgnoreFile'>;

/**
 * Finds lines below a directory, or in one file, in path order. Our walk picks the files, and one
 * ripgrep names those that may match. A second reads these through handles opened inside the
 * folder, and only its lines are returned.
 */
export async function searchText(
  folder: Folder,
  path: string,
  request: SearchRequest,
  signal: AbortSignal,
): Promise<TextResult> {
  if (request.query.includes('\n') || `${request.query}${request.glob}`.includes('\0')) {
    const detail = 'a query is one line of text, with no NUL. Search for one of its lines.';
    throw new ServerFsError('SEARCH_FAILED', detail);
  }
  return queueSearch(request.timeoutMs, signal, async (deadlines) => {
    const page = new MatchPage(request);
    const passedOver = new PassedOver(folder);
    const searchIn = statEntry(folder, path)?.isFile() ? searchFile : searchTree;
    const ending = await searchIn({ folder, request, page, passedOver, ...deadlines }, path);
    const { matches, hasMore, total } = page;
    return {
      ...ending,
      matches,
      hasMore,
      total,
      isTotalCut: page.isDone || ending.timedOut || ending.capped,
      passedOver: passedOver.tallies,
      missesOtherAccents: missesOtherAccents(request),
    };
  });
}

type Search = Reading & { readonly request: SearchRequest };

async function searchFile(search: Search, path: string): Promise<Ending> {
  const { folder, request, page, scan, confirm } = search;
  const ending = { capped: false, hadFiles: true, skippedIgnoreFile: false };
  let file: OpenText | undefined;
  try {
    file = await openForSearch(search, path);
    await readMatches(search, [file]);
    // In another encoding an accent has other bytes, so finding nothing would prove nothing.
    if (page.matches.length === 0 && /\P{ASCII}/u.test(request.query)) {
      decode(file.text, await file.text.read(0, file.text.size), 1);
    }
    return { ...ending, timedOut: confirm.aborted };
  } catch (error) {
    if (error === scan.reason) return { ...ending, timedOut: true };
    throw readError(error, folder, path);
  } finally {
    file?.close();
  }
}

/** After each batch, a search whose page is full can stop. */
const BATCH_FILES = 32_768;

async function searchTree(search: Search, directory: string): Promise<Ending> {
  const { folder, request, page, passedOver, scan } = search;
  const { include, exclude } = compileGlob(request.glob);
  await withOpened(openDirectory, folder, directory, async ({ handle }) =>
    handle.assertAccess(constants.R_OK | constants.X_OK),
  );
  return withOpened(openDirectory, folder, '', async ({ handle }) => {
    const firstPass = new FirstPass(handle, request, scan);
    let hadFiles = false;
    let timedOut = false;

    async function searchBatch(end?: string): Promise<Next> {
      await readCandidates(search, await firstPass.take(end));
      timedOut ||= scan.aborted;
      return page.isDone || timedOut ? 'stop' : undefined;
    }

    // No spread here: V8 would give each search's object a new shape, and compile the walk again.
    const selection: Selection = {
      include,
      exclude,
      folder,
      directory,
      passedOver,
      skipIgnored: request.includeIgnored ? 'never' : 'unless_included',
      maxEntries: Number.POSITIVE_INFINITY,
      list({ path }, parent, isSelected) {
        hadFiles ||= isSelected && isVisible(folder, path);
        firstPass.add(parent, path, isSelected);
        return false;
      },
      // All files that sort before a directory have been listed by the time that it is visited.
      visit: ({ path }) => (firstPass.added >= BATCH_FILES ? searchBatch(`${path}/`) : undefined),
    };
    try {
      const report = await selectFiles(selection, scan);
      if (!page.isDone && !timedOut) await searchBatch();
      return { ...report, timedOut, hadFiles };
    } finally {
      await firstPass.settled();
    }
  });
}

function compileGlob(typed = ''): Pick<Selection, 'include' | 'exclude'> {
  if (typed.trim() === '') return { include: undefined };
  const glob = new FileGlob(typed.replace(/^!/, ''), { deep: false });
  if (!glob.isWellFormed) {
    const detail =
      'the glob has a [ or { with no partner, or ends in \\. Put \\ before one that is part of a name.';
    throw new ServerFsError('SEARCH_FAILED', detail);
  }
  return typed.startsWith('!') ? { include: undefined, exclude: glob } : { include: glob };
}
