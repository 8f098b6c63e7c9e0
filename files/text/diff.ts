export interface Diff {
  readonly diff: string;
  readonly diff_truncated: boolean;
}

/** A unified diff, cut at a whole line. It is empty if working it out would take too long. */
export async function boundedDiff(path: string, before: string, after: string): Promise<Diff> {
  if (before === after) return { diff: '', diff_truncated: false };
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const patch = createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after, undefined, undefined, {
    context: 3,
    headerOptions: FILE_HEADERS_ONLY,
    maxEditLength: MAX_CHANGED_LINES,
    timeout: MAX_DIFF_MS,
  });
  if (patch === undefined) return { diff: '', diff_truncated: true };

  const bytes = Buffer.from(patch);
  if (bytes.length <= MAX_DIFF_BYTES) return { diff: patch, diff_truncated: false };
  const end = bytes.lastIndexOf('\n', MAX_DIFF_BYTES - 1) + 1;
  return { diff: bytes.toString('utf8', 0, end), diff_truncated: true };
}

const MAX_DIFF_BYTES = 16_384;
const MAX_CHANGED_LINES = 1000;
const MAX_DIFF_MS = 500;
