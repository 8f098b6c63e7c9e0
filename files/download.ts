import type { Folder } from '../settings/settings.js';
import { pathError } from './errors.js';
import { mediaTypeOf, viewableImageType } from './media-type.js';
import { openFile, withOpened } from './open.js';
import { readBytes } from './read-bytes.js';
import { assertUnchanged, revisionOf } from './revision.js';

export interface Download {
  readonly bytes: Buffer;
  readonly revision: string;
  readonly mediaType: string;
  /** Present if the bytes are an image that models can look at. */
  readonly imageType: string | undefined;
}

/** Reads a whole file. Fails if it changes during the read. */
export function download(folder: Folder, path: string, maxBytes: number): Promise<Download> {
  return withOpened(openFile, folder, path, async (file) => {
    const size = Number(file.stats.size);
    if (size > maxBytes) {
      const detail = `is ${size} bytes, and the transfer limit is ${maxBytes}.`;
      throw pathError('BINARY_FILE_TOO_LARGE', folder, path, detail);
    }
    const bytes = await readBytes(folder, path, file, Buffer.allocUnsafe(size));
    assertUnchanged(folder, path, file);
    return {
      bytes,
      revision: revisionOf(file.stats),
      mediaType: mediaTypeOf(path),
      imageType: viewableImageType(bytes),
    };
  });
}
