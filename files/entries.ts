import type { Dirent } from 'node:fs';
import type { DirectoryHandle } from '../linux/directory-handle.js';
import type { Pacer } from './pacer.js';

/** Visits each entry of an open directory, in no order, until `visit` gives `'stop'`. */
export async function forEachEntry(
  directory: DirectoryHandle,
  pacer: Pacer,
  visit: (entry: Dirent) => 'stop' | undefined,
): Promise<void> {
  // Synchronous, because using the thread pool takes longer than reading a small directory.
  const reader = directory.openReader(BATCH);
  try {
    let count = 0;
    for (let entry = reader.readSync(); entry; entry = reader.readSync()) {
      if (count++ % BATCH === 0 && pacer.due) await pacer.rest();
      if (visit(entry) === 'stop') return;
    }
  } finally {
    reader.closeSync();
  }
}

/** Each open allocates a whole batch, and most directories are small. */
const BATCH = 32;
