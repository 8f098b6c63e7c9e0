// The one tree walker. It opens each directory from the root with no link followed, so it cannot
// be led outside, and it lets other calls run while it works. It applies no filter of its own.

import { systemCodeOf } from '../contract/errors.js';
import type { DirectoryEntry } from '../linux/directory-entries.js';
import { DirectoryHandle } from '../linux/directory-handle.js';
import type { Status } from '../linux/status.js';
import { ABSENT } from '../linux/unless.js';
import type { Folder } from '../settings/settings.js';
import { readError } from './errors.js';
import { openDirectory } from './open.js';
import { sortByBytes } from './order.js';
import { Pacer } from './pacer.js';

export interface Entry extends DirectoryEntry {
  /** From the root of the walk. */
  readonly path: string;
}

export interface Directory<State = void> {
  /** From the root of the walk, whose own path is empty. */
  readonly path: string;
  /** Open until `leave` has returned. */
  readonly handle: DirectoryHandle;
  /** What `enter` returned. */
  readonly state: State;
}

export interface Walker<State = void> {
  /** The walk lists no more entries than this. */
  readonly maxEntries?: number;
  /**
   * Gives a directory's state, such as its ignore rules. `parent` is undefined at the start.
   * `names` are all that it holds, in no order, unless that is more than a few hundred.
   */
  enter?(
    directory: Omit<Directory, 'state'> & { readonly names: string[] | undefined },
    parent: State | undefined,
  ): State;
  /**
   * Sees all of a directory's entries, in no order, before any is visited. An entry that is not
   * selected is neither visited nor entered, and costs no memory.
   */
  select?(entry: Entry, directory: Directory<State>): boolean;
  /** Sees the entries in the order of their paths' bytes, and a directory before its content. */
  visit?(entry: Entry, directory: Directory<State>): Next | Promise<Next>;
  /** Comes after a directory's content, unless the walk was stopped. */
  leave?(directory: Directory<State>, parent: State | undefined): Promise<void> | void;
  /** A directory could not be listed. One that has gone or was replaced is passed over silently. */
  onUnreadable?(path: string, parent: State): void;
}

/** `skip` leaves a directory unentered. */
export type Next = 'stop' | 'skip' | undefined;

export interface WalkOptions {
  /** The directory to start at, from the root. If it cannot be listed, the walk fails. */
  readonly start?: string;
  readonly signal?: AbortSignal | undefined;
}

export interface WalkReport {
  /** How many directories could not be listed. */
  skipped: number;
  /** Whether the tree has more than `maxEntries`, so that some were never seen. */
  capped: boolean;
}

/** Walks the tree at the absolute path `root`. Its errors are the system's. */
export async function walk<State = void>(
  root: string,
  walker: Walker<State>,
  { start = '', signal }: WalkOptions = {},
): Promise<WalkReport> {
  const handle = DirectoryHandle.open(root);
  try {
    const run = new Walk(handle, walker, new Pacer(signal));
    await run.descend(start, handle.openReadableBeneath(start || '.'), undefined);
    return run.report;
  } finally {
    handle.close();
  }
}

/** As `walk`, with errors that are worded for the chat. */
export async function walkFolder<State = void>(
  folder: Folder,
  walker: Walker<State>,
  { start = '', signal }: WalkOptions = {},
): Promise<WalkReport> {
  openDirectory(folder, start).handle.close();
  return walk(folder.root, walker, { start, signal }).catch((error: unknown) => {
    throw readError(error, folder, start);
  });
}

/** An entry's `lstat`, which the walk itself never needs. Undefined if it is gone or unreadable. */
export function statusOf(entry: Entry, { handle }: Directory<unknown>): Status | undefined {
  try {
    return handle.statusOf(entry.name);
  } catch (error) {
    if (isGone(error) || isUnreadable(error)) return undefined;
    throw error;
  }
}

const isGone = (error: unknown): boolean => ABSENT.includes(systemCodeOf(error) ?? '');

/** Any other system error but a lack of descriptors, which says nothing about the entry. */
const isUnreadable = (error: unknown): boolean =>
  /^E(?![MN]FILE$)[A-Z0-9]+$/.test(systemCodeOf(error) ?? '');

/** A directory's selected entries. Strings take far less memory than objects would. */
interface Listing {
  /** A directory's name ends with `/`, which sorts it where its entries' paths belong. */
  readonly names: string[];
  /** The types of the entries that are neither files nor directories. */
  readonly rareTypes: Map<string, Entry['type']>;
}

/** A directory's names are held in memory to be sorted, so there is a limit to them. */
const MAX_NAMES_PER_DIRECTORY = 2_000_000;

// In an async function, `for … of` would make an object for each entry, so the loops count.
class Walk<State> {
  readonly report: WalkReport = { skipped: 0, capped: false };
  readonly #root: DirectoryHandle;
  readonly #walker: Walker<State>;
  readonly #pacer: Pacer;
  #seen = 0;

  constructor(root: DirectoryHandle, walker: Walker<State>, pacer: Pacer) {
    this.#root = root;
    this.#walker = walker;
    this.#pacer = pacer;
  }

  /** Closes `handle`. */
  async descend(path: string, handle: DirectoryHandle, parent: State | undefined): Promise<Next> {
    try {
      const first = handle.nextEntries() ?? [];
      const second = handle.nextEntries();
      const names = second ? undefined : first.map(({ name }) => name);
      const state = this.#walker.enter?.({ path, handle, names }, parent) as State;
      const directory = { path, handle, state };
      const listing = await this.#list(directory, second ? [...first, ...second] : first, !second);
      if (await this.#visitAll(directory, listing)) return 'stop';
      await this.#walker.leave?.(directory, parent);
      return undefined;
    } finally {
      handle.close();
    }
  }

  async #list(
    directory: Directory<State>,
    firstEntries: DirectoryEntry[],
    isAll: boolean,
  ): Promise<Listing> {
    const { report } = this;
    const { maxEntries = Number.POSITIVE_INFINITY } = this.#walker;
    const prefix = directory.path && `${directory.path}/`;
    const names: string[] = [];
    const rareTypes: Listing['rareTypes'] = new Map();
    let entries: DirectoryEntry[] | undefined = firstEntries;
    for (
      ;
      entries && !report.capped;
      entries = isAll ? undefined : directory.handle.nextEntries()
    ) {
      for (let at = 0, entry = entries[0]; entry; entry = entries[++at]) {
        report.capped = ++this.#seen > maxEntries || names.length >= MAX_NAMES_PER_DIRECTORY;
        if (report.capped) break;
        if (this.#seen % 8 === 0 && this.#pacer.due) await this.#pacer.rest();
        const { name, type } = entry;
        if (this.#walker.select?.({ name, type, path: prefix + name }, directory) === false)
          continue;
        names.push(type === 'directory' ? `${name}/` : name);
        if (type === 'link' || type === 'other') rareTypes.set(name, type);
      }
    }
    return { names: sortByBytes(names), rareTypes };
  }

  async #visitAll(directory: Directory<State>, { names, rareTypes }: Listing): Promise<Next> {
    const prefix = directory.path && `${directory.path}/`;
    for (let at = 0, listed = names[0]; listed; listed = names[++at]) {
      const isDirectory = listed.endsWith('/');
      if ((isDirectory || at % 8 === 7) && this.#pacer.due) await this.#pacer.rest();
      const name = isDirectory ? listed.slice(0, -1) : listed;
      const type = isDirectory ? 'directory' : (rareTypes.get(name) ?? 'file');
      const path = prefix + name;
      let next = this.#walker.visit?.({ name, type, path }, directory);
      if (next instanceof Promise) next = await next;
      if (isDirectory && !next && !this.report.capped) {
        const handle = this.#open(path, directory.state);
        if (handle) next = await this.descend(path, handle, directory.state);
      }
      if (next === 'stop') return next;
    }
    return undefined;
  }

  #open(path: string, parent: State): DirectoryHandle | undefined {
    try {
      return this.#root.openReadableBeneath(path);
    } catch (error) {
      if (isGone(error)) return undefined;
      if (!isUnreadable(error)) throw error;
      this.report.skipped += 1;
      this.#walker.onUnreadable?.(path, parent);
      return undefined;
    }
  }
}
