import { closeSync, fchmodSync, futimesSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { systemCodeOf } from '../../contract/errors.js';
import { toSystemPath } from '../../linux/names.js';

/** Entries to make in a folder that nobody else writes in. A folder comes before its content. */
export interface Batch {
  readonly items: readonly Item[];
  /** The content of each file, end to end. */
  readonly bytes: Uint8Array;
  /** The permissions that the umask leaves to a new file. */
  readonly granted: number;
}

export interface Item {
  readonly kind: 'directory' | 'file' | 'link';
  /** Absolute. */
  readonly path: string;
  readonly size: number;
  readonly permissions: number;
  /** In milliseconds. Build tools compare these times, so they must be the original's. */
  readonly modifiedAt: number;
}

export function writeBatch({ items, bytes, granted }: Batch): void {
  let offset = 0;
  for (const item of items) {
    const content = Buffer.from(bytes.buffer, bytes.byteOffset + offset, item.size);
    offset += item.size;
    try {
      writeItem(item, content, granted);
    } catch (error) {
      // Another thread has the batch with the item's folder, and has not come to that yet.
      if (systemCodeOf(error) !== 'ENOENT') throw error;
      mkdirSync(toSystemPath(item.path.slice(0, item.path.lastIndexOf('/'))), { recursive: true });
      writeItem(item, content, granted);
    }
  }
}

function writeItem(item: Item, content: Buffer, granted: number): void {
  const { kind, permissions, modifiedAt } = item;
  const path = toSystemPath(item.path);
  if (kind === 'directory') return void mkdirSync(path, { recursive: true });
  const fd = openSync(path, 'wx', permissions);
  try {
    writeFileSync(fd, content);
    if (permissions & ~granted) fchmodSync(fd, permissions);
    futimesSync(fd, modifiedAt / 1000, modifiedAt / 1000);
  } finally {
    closeSync(fd);
  }
}
