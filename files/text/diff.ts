import { countLineFeeds } from './occurrences.js';

export interface Diff {
  readonly diff: string;
  readonly diff_truncated: boolean;
}

/** Makes the unified diffs of one reply, which share a size and a time limit. */
export class DiffMaker {
  #bytesLeft = MAX_DIFF_BYTES;
  #msLeft = MAX_DIFF_MS;

  /** The diff is cut at a whole line. It is empty if working it out would take too long. */
  async diff(path: string, before: string, after: string): Promise<Diff> {
    if (before === after) return { diff: '', diff_truncated: false };
    const { structuredPatch, formatPatch, FILE_HEADERS_ONLY } = await import('diff');
    const started = performance.now();
    const { skippedLines, parts } = changedParts(before, after);
    const options = { context: 3, maxEditLength: MAX_CHANGED_LINES, timeout: this.#msLeft };
    const patch = parts.some((part) => countLineFeeds(part) > MAX_COMPARED_LINES)
      ? undefined
      : structuredPatch(`a/${path}`, `b/${path}`, ...parts, undefined, undefined, options);
    this.#msLeft -= performance.now() - started;
    if (patch === undefined) return { diff: '', diff_truncated: true };

    for (const hunk of patch.hunks) {
      hunk.oldStart += skippedLines;
      hunk.newStart += skippedLines;
    }
    const bytes = Buffer.from(formatPatch(patch, FILE_HEADERS_ONLY));
    const end = bytes.subarray(0, this.#bytesLeft).lastIndexOf('\n') + 1;
    this.#bytesLeft -= end;
    return { diff: bytes.toString('utf8', 0, end), diff_truncated: end < bytes.length };
  }
}

const MAX_DIFF_BYTES = 16_384;
const MAX_CHANGED_LINES = 1000;
/** The library splits its input into lines in one step. */
const MAX_COMPARED_LINES = 200_000;
const MAX_DIFF_MS = 2000;

/** Both texts without the lines that they begin and end with alike, but for some context. */
function changedParts(
  before: string,
  after: string,
): { skippedLines: number; parts: [before: string, after: string] } {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before.charCodeAt(start) === after.charCodeAt(start)) start += 1;
  let end = before.length;
  const growth = after.length - before.length;
  const earliestEnd = Math.max(start, start - growth);
  while (end > earliestEnd && before.charCodeAt(end - 1) === after.charCodeAt(end - 1 + growth)) {
    end -= 1;
  }

  for (let line = 0; line < MARGIN_LINES; line += 1) {
    start = start < 2 ? 0 : before.lastIndexOf('\n', start - 2) + 1;
    end = before.indexOf('\n', end) + 1 || before.length;
  }
  return {
    skippedLines: countLineFeeds(before.slice(0, start)),
    parts: [before.slice(start, end), after.slice(start, end + growth)],
  };
}

/** Far more than the context, since a change among equal lines may be shown further down. */
const MARGIN_LINES = 100;
