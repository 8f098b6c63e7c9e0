import { type Dirent, lstatSync, opendirSync } from 'node:fs';
import { descriptorPath } from '../linux/open-beneath.js';
import type { Pacer } from './pacer.js';

/** Visits each entry of an open directory, in no order, until `visit` gives `'stop'`. */
export async function forEachEntry(
  dirFd: number,
  pacer: Pacer,
  visit: (entry: Dirent) => 'stop' | undefined,
): Promise<void> {
  // A trip to the thread pool costs more than reading a small directory does.
  const directory = opendirSync(descriptorPath(dirFd), { bufferSize: BATCH });
  try {
    let count = 0;
    for (let entry = directory.readSync(); entry; entry = directory.readSync()) {
      if (count++ % BATCH === 0 && pacer.due) await pacer.rest();
      if (visit(entry) === 'stop') return;
    }
  } finally {
    directory.closeSync();
  }
}

/** A name for one entry of an open directory. Only calls that follow no final link may use it. */
export const entryPath = (dirFd: number, name: string): string =>
  `${descriptorPath(dirFd)}/${name}`;

/** Whether the name on disk is not UTF-8, so that no path argument could spell it. */
export const isGarbled = (dirFd: number, name: string): boolean =>
  name.includes('\uFFFD') && !lstatSync(entryPath(dirFd, name), { throwIfNoEntry: false });

/** Each open allocates a whole batch, and most directories are small. */
const BATCH = 32;
