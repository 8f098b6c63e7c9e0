import { documentKindOf } from '../../documents/formats.js';
import type { Document } from '../../documents/job.js';
import type { Handle } from '../../linux/handle.js';
import { createMemoryFile } from '../../linux/memory-file.js';
import type { Folder } from '../../settings/settings.js';
import { asDocumentText } from '../documents.js';
import { pathError } from '../errors.js';
import { openFile } from '../open.js';
import { revisionOf } from '../revision.js';
import { type Encoding, indexOfUnit } from '../text/encoding.js';
import { asTextFile, readHead, type TextFile } from '../text/text-file.js';

export interface TextRequest {
  readonly encoding: Encoding;
  readonly maxFileBytes: number;
  readonly readsDocuments: boolean;
}

/** A file as a search reads it. Whoever opens one closes it. */
export interface OpenText {
  readonly text: TextFile & { readonly document?: Document };
  /** From before the read, so an edit that is based on older text is refused. */
  readonly revision: string;
  /** What ripgrep reads: the file, or its text with a line feed after each line. */
  readonly input: Handle;
  close(): void;
}

/** `whileParsing` is given the wait for a document's text, which it may end by rejecting. */
export async function openText(
  folder: Folder,
  path: string,
  { encoding, maxFileBytes, readsDocuments }: TextRequest,
  whileParsing: <T>(parse: () => Promise<T>) => Promise<T>,
): Promise<OpenText> {
  const file = openFile(folder, path);
  try {
    const head = await readHead(folder, path, file);
    const document =
      readsDocuments && documentKindOf(path, head)
        ? await whileParsing(() => asDocumentText(folder, path, file, head))
        : undefined;
    const text = document ?? (await asTextFile(folder, path, file, encoding, head));
    if (!document && file.stats.size > maxFileBytes) {
      const detail = `is over the search limit of ${maxFileBytes} bytes. Use read_text_file.`;
      throw pathError('SEARCH_FAILED', folder, path, detail);
    }
    const copy = document || text.endsLinesInCr ? await createMemoryFile(linesOf(text)) : undefined;
    const close = (): void => {
      file.handle.close();
      copy?.close();
    };
    return { text, revision: revisionOf(file.stats), input: copy ?? file.handle, close };
  } catch (error) {
    file.handle.close();
    throw error;
  }
}

const CHUNK_BYTES = 262_144;

async function* linesOf(text: TextFile): AsyncGenerator<Buffer> {
  const { newline } = text.encoding;
  const lineFeed = Buffer.from(newline.map((byte) => byte && 0x0a));
  yield text.bom;
  for (let offset = 0; offset < text.size; offset += CHUNK_BYTES) {
    const chunk = Buffer.from(await text.read(offset, CHUNK_BYTES));
    let at = text.endsLinesInCr ? indexOfUnit(chunk, newline) : -1;
    for (; at !== -1; at = indexOfUnit(chunk, newline, at)) lineFeed.copy(chunk, at);
    yield chunk;
  }
}
