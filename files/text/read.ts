import type { Folder } from '../../settings/settings.js';
import { asDocumentText } from '../documents.js';
import { pathError } from '../errors.js';
import { type Opened, openFile, withOpened } from '../open.js';
import { readBytes } from '../read-bytes.js';
import { changedError, isUnchanged, revisionOf } from '../revision.js';
import { type Encoding, UTF8 } from './encoding.js';
import { LineIndex, START } from './line-index.js';
import { lastSpan, type Span, type SpanLimits, spanFrom } from './spans.js';
import { asTextFile, decode, readHead, type TextFile } from './text-file.js';

export interface PageRequest extends SpanLimits {
  /** Where the page begins, or how many last lines were asked for, of which `maxLines` are read. */
  readonly from?: { readonly line: number; readonly column: number } | { readonly last: number };
  readonly encoding?: Encoding;
  readonly readsDocuments?: boolean;
  /** A lower `maxLines` for all but a document, which people read whole. */
  readonly maxTextLines?: number;
}

export interface Page {
  readonly start_line: number | null;
  readonly end_line: number | null;
  readonly content: string;
  readonly bytes_returned: number;
  readonly has_more: boolean;
  readonly next_start_line: number | null;
  readonly line_truncated: boolean;
  readonly next_line_offset: number | null;
  readonly tail_truncated?: true;
  readonly revision: string;
}

/** One page of a text file of any size, with its line endings as they are on disk. */
export function readPage(
  folder: Folder,
  path: string,
  request: PageRequest,
  signal: AbortSignal,
): Promise<Page> {
  const { from = START, encoding = UTF8, maxTextLines = Infinity } = request;
  return withOpened(openFile, folder, path, async (file) => {
    const head = await readHead(folder, path, file);
    const document = request.readsDocuments && (await asDocumentText(folder, path, file, head));
    const text = document || (await asTextFile(folder, path, file, encoding, head));
    const maxLines = Math.min(request.maxLines, document ? Infinity : maxTextLines);
    const limits = { maxLines, maxBytes: request.maxBytes };
    const revision = revisionOf(file.stats);
    const index = LineIndex.of(text, revision);
    const { span, line, nextColumn, isCutTail } =
      'last' in from
        ? await pageAtEnd(text, index, from.last, limits, signal)
        : await pageAt(text, index, from, limits, signal);
    if (!document && !isUnchanged(file) && !(await hasOnlyGrown(text, file, span)))
      throw changedError(folder, path);

    const content = decode(text, span.bytes, line);
    const hasMore = span.offset + span.bytes.length < text.size;
    return {
      start_line: line,
      end_line: line === null ? null : line + span.lines - 1,
      bytes_returned: Buffer.byteLength(content),
      has_more: hasMore,
      next_start_line: hasMore && line !== null ? line + span.lines : null,
      line_truncated: span.isPiece,
      next_line_offset: nextColumn,
      ...(isCutTail && { tail_truncated: true }),
      revision,
      content,
    };
  });
}

/** A log may grow during every read. If the page's bytes are the same, it keeps the older revision. */
async function hasOnlyGrown(text: TextFile, file: Opened, span: Span): Promise<boolean> {
  if (file.handle.stat().size <= file.stats.size) return false;
  const again = Buffer.allocUnsafe(span.bytes.length);
  return span.bytes.equals(
    await readBytes(text.folder, text.path, file, again, text.bom.length + span.offset),
  );
}

interface PageSpan {
  readonly span: Span;
  readonly line: number | null;
  readonly nextColumn: number | null;
  readonly isCutTail?: boolean;
}

async function pageAt(
  text: TextFile,
  index: LineIndex,
  { line, column }: { readonly line: number; readonly column: number },
  limits: SpanLimits,
  signal: AbortSignal,
): Promise<PageSpan> {
  const isAligned = column % text.encoding.newline.length === 0;
  const offset = isAligned ? await index.seek(text, line, column, signal) : undefined;
  if (offset === undefined && column > 0) {
    const detail = `has no line_offset ${column} in line ${line}. Pass the last page's end_line and next_line_offset.`;
    throw pathError('INVALID_REQUEST', text.folder, text.path, detail);
  }

  const span = await spanFrom(text, offset ?? text.size, limits);
  return { span, line, nextColumn: span.isPiece ? column + span.bytes.length : null };
}

const MAX_NUMBERED_TAIL_OFFSET = 1_048_576;

async function pageAtEnd(
  text: TextFile,
  index: LineIndex,
  last: number,
  limits: SpanLimits,
  signal: AbortSignal,
): Promise<PageSpan> {
  const span = await lastSpan(text, limits);
  const isCutTail = span.offset > 0 && (span.lines < last || span.isPiece);
  // Line numbers need a read of all earlier lines. Do that only if it is quick, or if the tail
  // was cut and the caller needs a number to read the rest.
  const isNumbered = isCutTail || span.offset <= MAX_NUMBERED_TAIL_OFFSET;
  const line = isNumbered ? await index.lineAt(text, span.offset, signal) : null;
  return { span, line, nextColumn: null, isCutTail };
}
