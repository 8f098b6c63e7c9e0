import type { DirectoryEntry } from '../linux/directory-entries.js';
import type { DirectoryHandle } from '../linux/directory-handle.js';
import type { Pacer } from './pacer.js';

/** Visits each entry of an open directory, in no order, until `visit` gives `'stop'`. */
export async function forEachEntry(
  directory: DirectoryHandle,
  pacer: Pacer,
  visit: (entry: DirectoryEntry) => 'stop' | undefined,
): Promise<void> {
  // Synchronous, because using the thread pool takes longer than reading a small directory.
  const reader = directory.openForReading();
  try {
    let count = 0;
    for (let entries = reader.nextEntries(); entries; entries = reader.nextEntries()) {
      for (const entry of entries) {
        if (++count % 32 === 0 && pacer.due) await pacer.rest();
        if (visit(entry) === 'stop') return;
      }
    }
  } finally {
    reader.close();
  }
}
