import type { Log } from '../../contract/log.js';
import type { Folder } from '../../settings/settings.js';
import { pathError, writeError } from '../errors.js';
import { type Opened, openFile, withOpened } from '../open.js';
import { Pacer } from '../pacer.js';
import { assertUnchanged } from '../revision.js';
import { assertReplaceable, replaceFile } from '../write/files.js';
import { applyEdit, type Edit, placesOf } from './apply-edit.js';
import { boundedDiff, type Diff } from './diff.js';
import type { Encoding } from './encoding.js';
import { explainConflict } from './explain-conflict.js';
import { assertNoNul, asTextFile, decode, type TextFile } from './text-file.js';

export interface EditRequest {
  readonly edits: readonly Edit[];
  readonly expectedRevision: string;
  readonly encoding: Encoding;
  /** Applies to the file both before and after the edits. */
  readonly maxBytes: number;
}

export interface Edited extends Diff {
  readonly bytes: Buffer;
  readonly bytesBefore: number;
  readonly revision: string;
}

/** Applies all the edits or none. No byte outside their matches changes. */
export const editFile = (
  folder: Folder,
  path: string,
  request: EditRequest,
  log: Log,
): Promise<Edited> =>
  replaceFile(folder, path, request.expectedRevision, log, (file) =>
    rewrite(folder, path, file, request),
  );

/** What `editFile` would do. */
export const previewEdit = (folder: Folder, path: string, request: EditRequest): Promise<Edited> =>
  withOpened(openFile, folder, path, async (file) => {
    try {
      assertReplaceable(folder, path, file, request.expectedRevision);
    } catch (error) {
      throw writeError(error, folder, path);
    }
    return { ...(await rewrite(folder, path, file, request)), revision: request.expectedRevision };
  });

async function rewrite(
  folder: Folder,
  path: string,
  file: Opened,
  request: EditRequest,
): Promise<Omit<Edited, 'revision'>> {
  const bytesBefore = Number(file.stats.size);
  if (bytesBefore > request.maxBytes) throw tooLarge(folder, path, 'is', request);

  const text = await asTextFile(folder, path, file, request.encoding);
  const original = await text.read(0, text.size);
  assertUnchanged(folder, path, file);
  assertNoNul(text, original);
  const before = decode(text, original, 1);
  if (!text.encoding.encode(before)?.equals(original)) {
    const detail = `has bytes that would change if it were saved again as ${text.encoding.label}.`;
    throw pathError('UNSUPPORTED_TEXT_ENCODING', folder, path, detail);
  }

  const after = await applyAll(text, before, request);
  const encoded = text.encoding.encode(after);
  if (!encoded) {
    const detail = 'was not changed: its encoding cannot hold some characters of the new text.';
    throw pathError('UNSUPPORTED_TEXT_ENCODING', folder, path, detail);
  }
  const bytes = Buffer.concat([text.bom, encoded]);
  if (bytes.length > request.maxBytes) throw tooLarge(folder, path, 'would be', request);
  return { bytes, bytesBefore, ...(await boundedDiff(path, before, after)) };
}

async function applyAll(
  { folder, path }: TextFile,
  before: string,
  request: EditRequest,
): Promise<string> {
  const pacer = new Pacer();
  let content = before;
  for (const [index, edit] of request.edits.entries()) {
    if (pacer.due) await pacer.rest();
    const places = placesOf(content, edit);
    if (places.length !== edit.expected_count) {
      const why =
        edit.old_text === ''
          ? '. An empty old_text matches only an empty file, once.'
          : explainConflict(content, edit.old_text, places);
      const counts = `expected ${edit.expected_count}, found ${places.length}`;
      const after = index > 0 ? ', in the text as the edits before it would leave it' : '';
      const detail = `was not changed. Matches of edits[${index}].old_text${after}: ${counts}${why}`;
      throw pathError('EDIT_CONFLICT', folder, path, detail);
    }
    // A long new text in many places could fill the memory before its size was ever checked.
    const growth = places.length * (edit.new_text.length - edit.old_text.length);
    if (content.length + growth > 2 * request.maxBytes) {
      throw tooLarge(folder, path, 'would be', request);
    }
    content = applyEdit(content, edit, places);
  }
  return content;
}

const tooLarge = (folder: Folder, path: string, verb: string, { maxBytes }: EditRequest): Error =>
  pathError('WRITE_TOO_LARGE', folder, path, `${verb} over the write limit of ${maxBytes} bytes.`);
