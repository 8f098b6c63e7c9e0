import type { DirectoryEntry } from '../linux/directory-entries.js';
import type { DirectoryHandle } from '../linux/directory-handle.js';
import type { Folder } from '../settings/settings.js';
import { hasCode, readError } from './errors.js';
import { FirstInOrder } from './first-in-order.js';
import { openDirectory } from './open.js';
import { Pacer } from './pacer.js';

export interface Walker {
  readonly maxEntries: number;
  /** Comes before the calls of `select` for a directory. A small one brings its `entries`. */
  enter?(directory: string, entries: readonly DirectoryEntry[] | undefined): void;
  /** Whether to enter a directory, or to `collect` anything else. */
  select(path: string, entry: DirectoryEntry): boolean;
  /** Called in path order. */
  collect(path: string, directory: string, name: string): Next | Promise<Next>;
  onUnreadable?(directory: string): void;
}

export type Next = 'stop' | undefined;

export interface WalkReport {
  /** Selected directories that could not be read. */
  skipped: number;
  /** Whether the tree has more than `maxEntries`, so that some were never seen. */
  capped: boolean;
}

/** A directory's names are held in memory to be sorted, so there is a limit to them. */
const MAX_NAMES_PER_DIRECTORY = 2_000_000;
/** Up to this many entries, a directory is sorted in one step. */
const SMALL_DIRECTORY = 256;

/** Walks a tree through directory handles. It follows no link and applies no filter. */
export async function walk(
  folder: Folder,
  start: string,
  walker: Walker,
  signal: AbortSignal,
): Promise<WalkReport> {
  const pacer = new Pacer(signal);
  const report: WalkReport = { skipped: 0, capped: false };
  const root = openDirectory(folder, '').handle;
  let seen = 0;

  /** A directory's name ends with `/`, which sorts it where its entries' paths belong. */
  async function selectFrom(directory: string, handle: DirectoryHandle): Promise<string[]> {
    const prefix = directory && `${directory}/`;
    const names: string[] = [];
    try {
      let entries = handle.nextEntries();
      let ahead = entries && handle.nextEntries();
      walker.enter?.(directory, ahead ? undefined : (entries ?? []));
      for (; entries && !report.capped; entries = ahead, ahead &&= handle.nextEntries()) {
        // In an async function, `for … of` would make an object for each entry.
        for (let at = 0, entry = entries[0]; entry; entry = entries[++at]) {
          report.capped = ++seen > walker.maxEntries || names.length >= MAX_NAMES_PER_DIRECTORY;
          if (report.capped) break;
          if (seen % 8 === 0 && pacer.due) await pacer.rest();
          if (walker.select(prefix + entry.name, entry)) {
            names.push(entry.type === 'directory' ? `${entry.name}/` : entry.name);
          }
        }
      }
    } finally {
      handle.close();
    }
    const isSimple = names.length <= SMALL_DIRECTORY && !names.some(hasSurrogate);
    return isSimple ? names.sort() : sortInSteps(names, pacer);
  }

  async function selectBelow(directory: string): Promise<string[]> {
    try {
      return await selectFrom(directory, root.openReadableBeneath(directory));
    } catch (cause) {
      const error = readError(cause, folder, directory);
      if (REPLACED_MEANWHILE.some((code) => hasCode(error, code))) return [];
      if (!hasCode(error, 'ACCESS_DENIED')) throw error;
      report.skipped += 1;
      walker.onUnreadable?.(directory);
      return [];
    }
  }

  async function descend(directory: string, names: string[]): Promise<Next> {
    const prefix = directory && `${directory}/`;
    for (let at = 0, name = names[0]; name; name = names[++at]) {
      const isDirectory = name.endsWith('/');
      if ((isDirectory || at % 64 === 63) && pacer.due) await pacer.rest();
      if (isDirectory && report.capped) continue;
      const path = prefix + (isDirectory ? name.slice(0, -1) : name);
      const next = isDirectory
        ? descend(path, await selectBelow(path))
        : walker.collect(path, directory, name);
      if (next && (await next)) return 'stop';
    }
    return undefined;
  }

  try {
    const names = await selectFrom(start, openForListing(folder, start));
    await descend(start, names);
    return report;
  } catch (error) {
    throw readError(error, folder, start);
  } finally {
    root.close();
  }
}

/** `sort` would put such a name out of the order of its bytes. */
const hasSurrogate = (name: string): boolean => SURROGATE.test(name);
const SURROGATE = /[\uD800-\uDFFF]/;

function openForListing(folder: Folder, path: string): DirectoryHandle {
  const { handle } = openDirectory(folder, path);
  try {
    return handle.openForReading();
  } finally {
    handle.close();
  }
}

async function sortInSteps(names: readonly string[], pacer: Pacer): Promise<string[]> {
  const sorted = new FirstInOrder();
  for (const [index, name] of names.entries()) {
    if (index % 256 === 0 && pacer.due) await pacer.rest();
    sorted.add(name);
  }
  return sorted.drain(pacer);
}

const REPLACED_MEANWHILE = ['PATH_NOT_FOUND', 'NOT_A_DIRECTORY', 'SYMLINK_NOT_ALLOWED'] as const;
