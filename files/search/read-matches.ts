import { ServerFsError } from '../../contract/errors.js';
import type { Folder } from '../../settings/settings.js';
import { hasCode } from '../errors.js';
import { isVisible } from '../filters.js';
import { type Opened, openFile } from '../open.js';
import { Pacer } from '../pacer.js';
import { revisionOf } from '../revision.js';
import { assertDecodes, isMisreadUtf8 } from '../text/check-encoding.js';
import { UTF8 } from '../text/encoding.js';
import { asTextFile, type TextFile } from '../text/text-file.js';
import type { MatchPage, PageShape } from './match-page.js';
import type { PassedOver, Reason } from './passed-over.js';
import { LINE_FORMAT, printedLines } from './printed-lines.js';
import { dependsOnEncoding, matchingOptions, type Query } from './query.js';
import { FIRST_FILE_FD, ripgrep } from './ripgrep.js';

export interface Reading {
  readonly folder: Folder;
  readonly request: Query & PageShape & { readonly maxFileBytes: number };
  readonly page: MatchPage;
  readonly passedOver: PassedOver;
  readonly stop: AbortSignal;
}

export interface OpenText {
  readonly file: Opened;
  readonly text: TextFile;
}

/** Files that one ripgrep searches. */
type Run = [OpenText, ...OpenText[]];

const FILES_PER_RUN = 128;

/** Opens each candidate inside the folder, and adds its matches to the page until that is full. */
export async function readCandidates(reading: Reading, paths: readonly string[]): Promise<void> {
  const { request, page, stop } = reading;
  const pacer = new Pacer();
  // Most candidates hold a match, and one past the page shows that there is more.
  let wanted = Math.min(request.offset + request.limit + 1, FILES_PER_RUN);
  for (
    let next = 0;
    next < paths.length && !page.hasMore && !stop.aborted;
    wanted = FILES_PER_RUN
  ) {
    const files: OpenText[] = [];
    try {
      while (next < paths.length && files.length < wanted && !stop.aborted) {
        if (pacer.due) await pacer.rest();
        const opened = await openCandidate(reading, paths[next++] ?? '');
        if (opened) files.push(opened);
      }
      for (const run of runsOf(files, request)) {
        if (!page.hasMore) await readMatches(reading, run);
      }
    } finally {
      for (const { file } of files) file.handle.close();
    }
  }
}

/** ripgrep would apply a named encoding even to a file with UTF-8's byte order mark. */
const queryFor = (query: Query, { text }: OpenText): Query =>
  text.bom.length > 0 ? { ...query, encoding: UTF8 } : query;

/** The files in order, split wherever the next needs a ripgrep with other options. */
function runsOf(files: readonly OpenText[], query: Query): Run[] {
  const runs: Run[] = [];
  for (const file of files) {
    const last = runs.at(-1);
    if (last && queryFor(query, last[0]).encoding === queryFor(query, file).encoding)
      last.push(file);
    else runs.push([file]);
  }
  return runs;
}

async function openCandidate(reading: Reading, path: string): Promise<OpenText | undefined> {
  const { folder, request, passedOver } = reading;
  if (!isVisible(folder, path)) return undefined;
  let file: Opened | undefined;
  try {
    file = openFile(folder, path);
    const text = await asTextFile(folder, path, file, request.encoding);
    if (file.stats.size <= request.maxFileBytes) return { file, text };
    passedOver.add('too_large', path);
  } catch (error) {
    if (!(error instanceof ServerFsError) || hasCode(error, 'RESOURCE_EXHAUSTED')) {
      file?.handle.close();
      throw error;
    }
    const reason = REASONS_BY_CODE[error.code];
    if (reason) passedOver.add(reason, path);
  }
  file?.handle.close();
  return undefined;
}

/** Any other error means that the file has been removed or replaced since the walk. */
const REASONS_BY_CODE: Readonly<Record<string, Reason>> = {
  ACCESS_DENIED: 'unreadable',
  FILE_CHANGED_DURING_READ: 'unreadable',
  BINARY_FILE: 'binary',
  UNSUPPORTED_TEXT_ENCODING: 'other_encoding',
};

/** Adds the matches of open files to the page, and counts the files that could hide one. */
export async function readMatches(reading: Reading, files: Run): Promise<void> {
  const { request, page, passedOver, stop } = reading;
  const output = ripgrep({
    options: [
      ...matchingOptions(queryFor(request, files[0])),
      ...LINE_FORMAT,
      '--threads=1',
      `--context=${request.contextLines}`,
    ],
    input: { files: files.map(({ file }) => file.handle) },
    stop,
  });
  // The revisions are from before the read, so an edit that is based on older text is refused.
  const sources = files.map(({ file, text }) => ({
    path: text.path,
    revision: revisionOf(file.stats),
  }));
  const pacer = new Pacer();
  const undecodable = new Set<string>();
  for await (const { fd, text, ...line } of printedLines(output)) {
    if (pacer.due) await pacer.rest();
    const source = sources[fd - FIRST_FILE_FD];
    if (!source) continue;
    if (text === undefined && line.isMatch) undecodable.add(source.path);
    const isMatch = line.isMatch && text !== undefined;
    if (!page.add({ ...line, ...source, isMatch, text: text ?? '\uFFFD' })) break;
  }

  const mustDecode = dependsOnEncoding(request) && !page.hasMore;
  for (const { text } of files) {
    if (pacer.due) await pacer.rest();
    const isDoubtful =
      undecodable.has(text.path) || (mustDecode && !(await isInItsEncoding(text, stop)));
    if (isDoubtful) passedOver.add('other_encoding', text.path);
  }
}

async function isInItsEncoding(text: TextFile, stop: AbortSignal): Promise<boolean> {
  try {
    await assertDecodes(text, stop);
    return !(await isMisreadUtf8(text, stop));
  } catch (error) {
    if (!(error instanceof ServerFsError)) throw error;
    return !hasCode(error, 'UNSUPPORTED_TEXT_ENCODING');
  }
}
