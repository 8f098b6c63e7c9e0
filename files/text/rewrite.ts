import type { Folder } from '../../settings/settings.js';
import { pathError } from '../errors.js';
import type { Opened } from '../open.js';
import { assertRevision } from '../revision.js';
import { applyEdit, type Edit, hasRightCount, placesOf, takesAnyCount } from './apply-edit.js';
import type { Diff, DiffMaker } from './diff.js';
import type { Encoding } from './encoding.js';
import { explainConflict } from './explain-conflict.js';
import { hasLookAlike } from './occurrences.js';
import { assertNotBinary, asTextFile, decode, type TextFile } from './text-file.js';

export interface EditRequest {
  readonly path: string;
  readonly edits: readonly Edit[];
  readonly expectedRevision: string;
  readonly encoding: Encoding;
  /** Applies to the file both before and after the edits. */
  readonly maxBytes: number;
}

export interface Rewritten extends Diff {
  readonly bytes: Buffer;
  readonly bytesBefore: number;
  readonly replacements: number;
  /** An edit's text is also there with its accents composed another way, and was left. */
  readonly hasLookAlikes: boolean;
}

/** The bytes of an open file after all the edits. No byte outside their matches changes. */
export async function rewrite(
  folder: Folder,
  file: Opened,
  request: EditRequest,
  diffs: DiffMaker,
): Promise<Rewritten> {
  const { path } = request;
  const bytesBefore = Number(file.stats.size);
  if (bytesBefore > request.maxBytes) throw tooLarge(folder, 'is', request);

  const text = await asTextFile(folder, path, file, request.encoding);
  const original = await text.read(0, text.size);
  assertRevision(folder, path, file.handle.stat(), request.expectedRevision);
  assertNotBinary(text, original);
  const before = decode(text, original, 1);
  const { encoding } = text;
  if (!encoding.encode(before)?.equals(original)) {
    const detail = `has bytes that would change if it were saved again as ${encoding.name}.`;
    throw pathError('UNSUPPORTED_TEXT_ENCODING', folder, path, detail);
  }

  // With no LF in the file, each CR can be edited as an LF and turned back.
  const hasOnlyCr = text.endsLinesInCr && !before.includes('\n');
  const lines = hasOnlyCr ? withLineFeeds(before) : before;
  const edits = hasOnlyCr ? request.edits.map(editWithLineFeeds) : request.edits;
  const { after, ...counts } = applyAll(text, lines, { ...request, edits });
  const encoded = encoding.encode(hasOnlyCr ? after.replaceAll('\n', '\r') : after);
  if (!encoded || (encoding.fitsLabel?.(before) && !encoding.fitsLabel(after))) {
    const detail = 'was not changed: its encoding cannot hold some characters of the new text.';
    throw pathError('UNSUPPORTED_TEXT_ENCODING', folder, path, detail);
  }
  const bytes = Buffer.concat([text.bom, encoded]);
  if (bytes.length > request.maxBytes) throw tooLarge(folder, 'would be', request);
  return { bytes, bytesBefore, ...counts, ...(await diffs.diff(path, lines, after)) };
}

const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, '\n');

const editWithLineFeeds = (edit: Edit): Edit => ({
  ...edit,
  old_text: withLineFeeds(edit.old_text),
  new_text: withLineFeeds(edit.new_text),
});

function applyAll(
  { folder, path }: TextFile,
  before: string,
  request: EditRequest,
): { after: string; replacements: number; hasLookAlikes: boolean } {
  let content = before;
  let replacements = 0;
  let hasLookAlikes = false;
  for (const [index, edit] of request.edits.entries()) {
    const places = placesOf(content, edit);
    if (!hasRightCount(edit, places)) {
      const why = explainConflict(content, edit.old_text, places);
      const expected = takesAnyCount(edit) ? 'at least 1' : edit.expected_count;
      const counts = `expected ${expected}, found ${places.length}`;
      const after = index > 0 ? ', in the text as the edits before it would leave it' : '';
      const detail = `was not changed. Matches of edits[${index}].old_text${after}: ${counts}${why}`;
      throw pathError('EDIT_CONFLICT', folder, path, detail);
    }
    // A long new text in many places could fill the memory before its size was ever checked.
    const growth = places.length * (edit.new_text.length - edit.old_text.length);
    if (content.length + growth > 2 * request.maxBytes) throw tooLarge(folder, 'would be', request);
    hasLookAlikes ||= hasLookAlike(content, edit.old_text);
    content = applyEdit(content, edit, places);
    replacements += places.length;
  }
  return { after: content, replacements, hasLookAlikes };
}

const tooLarge = (folder: Folder, verb: string, { path, maxBytes }: EditRequest): Error =>
  pathError('WRITE_TOO_LARGE', folder, path, `${verb} over the write limit of ${maxBytes} bytes.`);
