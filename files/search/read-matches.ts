import pLimit from 'p-limit';
import pTimeout from 'p-timeout';
import { ServerFsError } from '../../contract/errors.js';
import { MAX_CHILDREN, Unreadable } from '../../documents/job.js';
import type { Folder } from '../../settings/settings.js';
import { hasCode } from '../errors.js';
import { isVisible } from '../filters.js';
import { Pacer } from '../pacer.js';
import { UTF8 } from '../text/encoding.js';
import type { TextFile } from '../text/text-file.js';
import type { MatchPage, PageShape } from './match-page.js';
import { type OpenText, openText, type TextRequest } from './open-text.js';
import type { PassedOver, Reason } from './passed-over.js';
import { dependsOnEncoding, type Query } from './query.js';
import type { Deadlines } from './queue-search.js';
import { linesIn } from './second-pass.js';

export interface Reading extends Deadlines {
  readonly folder: Folder;
  readonly request: Query & PageShape & TextRequest;
  readonly page: MatchPage;
  readonly passedOver: PassedOver;
}

const FILES_AT_ONCE = 128;

/** Opens each candidate inside the folder, and adds its matches to the page until that is done. */
export async function readCandidates(reading: Reading, paths: readonly string[]): Promise<void> {
  const { page, confirm } = reading;
  // A search has no more documents waiting than can be parsed, so a read need not wait for them all.
  const inTurn = pLimit(MAX_CHILDREN);
  for (let at = 0; at < paths.length && !page.isDone && !confirm.aborted; at += FILES_AT_ONCE) {
    const pacer = new Pacer();
    const opening = paths.slice(at, at + FILES_AT_ONCE).map((path) =>
      inTurn(async () => {
        if (pacer.due) await pacer.rest();
        return confirm.aborted ? [] : openCandidate(reading, path);
      }),
    );
    const opened = await Promise.allSettled(opening);
    try {
      await readMatches(reading, (await Promise.all(opening)).flat());
    } finally {
      for (const each of opened) if (each.status === 'fulfilled') each.value[0]?.close();
    }
  }
}

/** Rejects with the reason of `scan` if time runs out first. The text is then kept for the next search. */
export const openForSearch = (
  { folder, request, scan }: Reading,
  path: string,
): Promise<OpenText> =>
  openText(folder, path, request, (parse) => {
    scan.throwIfAborted();
    return pTimeout(parse(), { milliseconds: Number.POSITIVE_INFINITY, signal: scan });
  });

async function openCandidate(reading: Reading, path: string): Promise<OpenText[]> {
  if (!isVisible(reading.folder, path)) return [];
  try {
    return [await openForSearch(reading, path)];
  } catch (error) {
    if (error === reading.scan.reason) return [];
    if (!(error instanceof ServerFsError) || hasCode(error, 'RESOURCE_EXHAUSTED')) throw error;
    const reason = error.cause instanceof Unreadable ? 'no_text' : REASONS_BY_CODE[error.code];
    if (reason) reading.passedOver.add(reason, path);
    return [];
  }
}

/** Any other error means that the file has been removed or replaced since the walk. */
const REASONS_BY_CODE: Readonly<Record<string, Reason>> = {
  ACCESS_DENIED: 'unreadable',
  FILE_CHANGED_DURING_READ: 'unreadable',
  BINARY_FILE: 'binary',
  BINARY_FILE_TOO_LARGE: 'too_large',
  SEARCH_FAILED: 'too_large',
  UNSUPPORTED_TEXT_ENCODING: 'other_encoding',
};

/** Adds the matches of open files to the page, and counts the files that could hide one. */
export async function readMatches(reading: Reading, files: readonly OpenText[]): Promise<void> {
  const { request, page, passedOver, confirm: stop } = reading;
  const undecodable = new Set<string>();
  const pacer = new Pacer();
  for await (const [file, { line, text, isCut, isMatch }] of linesIn(files, request, stop)) {
    if (pacer.due) await pacer.rest();
    const { path, document } = file.text;
    if (text === undefined && isMatch) undecodable.add(path);
    const where = document?.places.findLast((place) => place.line <= line)?.name;
    const shown = { text: text ?? '\uFFFD', isMatch: isMatch && text !== undefined, isCut };
    page.add({ path, line, where, revision: file.revision, ...shown });
    if (page.isDone) break;
  }

  const mustDecode = dependsOnEncoding(request) && !page.hasMore;
  for (const { text } of files) {
    if (pacer.due) await pacer.rest();
    if (text.document?.hasScans) passedOver.add('scanned_pages', text.path);
    const isDoubtful =
      undecodable.has(text.path) ||
      (mustDecode && !text.document && !stop.aborted && !(await isInItsEncoding(text)));
    if (isDoubtful) passedOver.add('other_encoding', text.path);
  }
}

/** False too for UTF-8 text that the encoding named for it reads as something else. */
async function isInItsEncoding(text: TextFile): Promise<boolean> {
  // A file that has just shrunk cannot be read to its old size.
  const bytes = await text.read(0, text.size).catch(() => Buffer.alloc(0));
  const decoded = text.encoding.decode(bytes);
  const asUtf8 = text.bom.length > 0 || bytes.includes(0) ? undefined : UTF8.decode(bytes);
  return decoded !== undefined && decoded === (asUtf8 ?? decoded);
}
