import { read } from 'node:fs';
import { promisify } from 'node:util';
import type { Folder } from '../settings/settings.js';
import type { Opened } from './open.js';
import { changedError } from './revision.js';

/** Fills `buffer` from `offset`, which the caller keeps within the size that the file was opened at. */
export async function readBytes(
  folder: Folder,
  path: string,
  file: Opened,
  buffer: Buffer,
  offset = 0,
): Promise<Buffer> {
  for (let filled = 0; filled < buffer.length; ) {
    const left = buffer.length - filled;
    const { bytesRead } = await readAt(file.fd, buffer, filled, left, offset + filled);
    if (bytesRead === 0) throw changedError(folder, path);
    filled += bytesRead;
  }
  return buffer;
}

const readAt = promisify(read);
