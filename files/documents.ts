// Hands a folder's documents and pictures to `documents/`, which loads only when one is met.
import { inMib } from '../contract/limits.js';
import { documentKindOf } from '../documents/formats.js';
import {
  type Document,
  type Job,
  LIMITS,
  type Picture,
  pictureSchema,
  Unreadable,
} from '../documents/job.js';
import type { Folder } from '../settings/settings.js';
import { pathError } from './errors.js';
import { type Opened, openFile, withOpened } from './open.js';
import { readBytes } from './read-bytes.js';
import { assertUnchanged, changedError, revisionOf } from './revision.js';
import { UTF8 } from './text/encoding.js';
import { readHead, type TextFile } from './text/text-file.js';

export interface DocumentText extends TextFile {
  readonly document: Document;
}

/** The text of a PDF or an Office file, or `undefined` for any other file. */
export async function asDocumentText(
  folder: Folder,
  path: string,
  file: Opened,
  head: Buffer,
): Promise<DocumentText | undefined> {
  const kind = documentKindOf(path, head);
  if (!kind) return undefined;
  const { documentAt } = await import('../documents/cache.js');
  const document = await parse(folder, path, file, { kind }, (load) =>
    documentAt(revisionOf(file.stats), load),
  );
  const { text } = document;
  return {
    folder,
    path,
    document,
    encoding: UTF8,
    bom: Buffer.alloc(0),
    size: text.length,
    head,
    read: async (offset, length) => text.subarray(offset, offset + length),
  };
}

/** A picture, or one page of a PDF, upright and at a size that a model takes. */
export function viewPicture(folder: Folder, path: string, page: number): Promise<Picture> {
  return withOpened(openFile, folder, path, async (file) => {
    const isPdf = documentKindOf(path, await readHead(folder, path, file)) === 'pdf';
    const { convert } = await import('../documents/convert.js');
    return parse(folder, path, file, { kind: isPdf ? 'page' : 'picture', page }, (load) =>
      convert(load, pictureSchema),
    );
  });
}

async function parse<Result>(
  folder: Folder,
  path: string,
  { stats }: Opened,
  job: Omit<Job, 'bytes'>,
  run: (load: () => Promise<Job>) => Promise<Result>,
): Promise<Result> {
  if (stats.size > LIMITS.fileBytes) {
    const detail = `is over ${inMib(LIMITS.fileBytes)}, the limit for a document or a picture.`;
    throw pathError('BINARY_FILE_TOO_LARGE', folder, path, detail);
  }
  // The file is opened again, because a job can outlast the call that started it.
  const load = (): Promise<Job> =>
    withOpened(openFile, folder, path, async (file) => {
      if (revisionOf(file.stats) !== revisionOf(stats)) throw changedError(folder, path);
      const bytes = await readBytes(folder, path, file, Buffer.allocUnsafe(Number(stats.size)));
      assertUnchanged(folder, path, file);
      return { ...job, bytes };
    });
  return run(load).catch((error: unknown) => {
    if (!(error instanceof Unreadable)) throw error;
    throw Object.assign(pathError('BINARY_FILE', folder, path, error.message), { cause: error });
  });
}
