import { z } from 'zod';
import type { Reason } from '../../../files/search/passed-over.js';
import type { SearchResult } from '../../../files/search/search.js';
import { takeFitting } from '../../reply-size.js';

/** The fields that find and search add to their matches. */
export const summaryFields = {
  returned: z.int(),
  truncated: z.boolean(),
  next_offset: z.int().nullable(),
  timed_out: z.boolean().describe('Matches may be missing anywhere.'),
  skipped: z.int(),
  passed_over: z
    .array(
      z.object({ reason: z.string(), count: z.int(), example: z.string(), next_step: z.string() }),
    )
    .optional(),
  note: z.string().optional(),
};

const NEXT_STEPS: Readonly<Record<Reason, string>> = {
  ignored: 'Pass include_ignored: true.',
  link: 'Symbolic links are not followed here. Give one as `path`, or read it.',
  binary:
    'They are not text: a read says what one is. For UTF-16 with no byte order mark, pass `encoding`.',
  no_text: 'They are scans, or locked or damaged documents. A read says which.',
  scanned_pages: 'Their other pages were searched. A read shows which pages have no text.',
  too_large: 'They are over the size limit of a search. Use read_text_file.',
  other_encoding: 'Search again with their `encoding`, such as "utf-8", "windows-1252" or "gbk".',
  unreadable: "The server's user cannot read them. Ask the person at the server.",
  special: 'No tool reads a FIFO, socket or device.',
  directory: 'Only files match. For those in a folder, end the glob with "/".',
  version_control: 'Give the folder as `path`.',
};

/** Nobody expects these among the matches, so they are mentioned only when nothing matched. */
const ONLY_IF_EMPTY: readonly Reason[] = ['directory', 'version_control'];
const SKIPPED: readonly Reason[] = ['unreadable', 'other_encoding'];

/** `notes` are the tool's own caveats, each `false` unless it applies. */
export function summarise<Item>(
  found: SearchResult<Item>,
  offset: number,
  notes: readonly (string | false)[],
): z.infer<z.ZodObject<typeof summaryFields>> & { matches: Item[] } {
  const { timedOut, capped, passedOver, skippedIgnoreFile } = found;
  const matches = takeFitting(found.matches);
  const hasMore = found.hasMore || matches.length < found.matches.length;
  const hasNextPage = hasMore && !timedOut;
  const isEmpty = matches.length === 0 && offset === 0;
  const shown = passedOver
    .filter(({ reason }) => !hasNextPage && (isEmpty || !ONLY_IF_EMPTY.includes(reason)))
    .map((tally) => ({ ...tally, next_step: NEXT_STEPS[tally.reason] }));
  const note = [
    capped && 'There are too many entries to look at all. Narrow `path`.',
    timedOut && 'Time ran out. Narrow `path`, or for documents search again: their text is kept.',
    skippedIgnoreFile &&
      'An ignore file is too large to use, so the files that it names are not left out. Narrow `path` or the glob to avoid them.',
    ...notes,
  ]
    .filter(Boolean)
    .join(' ');
  return {
    returned: matches.length,
    truncated: hasMore || timedOut || capped,
    next_offset: hasNextPage ? offset + matches.length : null,
    timed_out: timedOut,
    skipped: passedOver
      .filter(({ reason }) => SKIPPED.includes(reason))
      .reduce((sum, { count }) => sum + count, 0),
    ...(shown.length > 0 && { passed_over: shown }),
    ...(note !== '' && { note }),
    matches,
  };
}
