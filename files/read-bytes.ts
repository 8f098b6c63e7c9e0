import { read, readSync } from 'node:fs';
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
    // Using the thread pool takes longer than a small synchronous read.
    const bytesRead =
      left <= SMALL_READ_BYTES
        ? readSync(file.handle.fd, buffer, filled, left, offset + filled)
        : (await readAt(file.handle.fd, buffer, filled, left, offset + filled)).bytesRead;
    if (bytesRead === 0) throw changedError(folder, path);
    filled += bytesRead;
  }
  return buffer;
}

export const SMALL_READ_BYTES = 65_536;

const readAt = promisify(read);
