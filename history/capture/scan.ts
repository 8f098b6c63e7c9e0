import { lstatSync } from 'node:fs';
import { refusalOf } from '../../files/filters.js';
import { IgnoreRules } from '../../files/ignore/rules.js';
import { joinPath, nameOf, parentOf } from '../../files/path.js';
import {
  type Directory,
  type Entry as Listed,
  type Next,
  statusOf,
  walk,
} from '../../files/walk.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import type { Folder } from '../../settings/settings.js';
import { HistoryFailure } from '../failures.js';
import type { Limits } from '../limits.js';
import { isInRepository } from '../repository.js';
import { hashOf } from '../store/objects.js';
import {
  type Entry,
  isDirectory,
  isUnchanged,
  kindOf,
  type Snapshot,
  type Tree,
  type Trees,
} from '../tree.js';
import { unlessUnreadable } from './read-entry.js';
import type { ScanWatch } from './watch.js';

/** A directory as a scan found it. A new entry has neither `hash` nor `skipped` yet. */
export interface Draft {
  readonly path: string;
  readonly entries: Map<string, Entry>;
  readonly subdirectories: Map<string, Draft>;
  /** The same directory in the earlier snapshot. */
  readonly known: { readonly hash: string; readonly tree: Tree } | undefined;
}

export interface ScanOptions {
  readonly folder: Folder;
  readonly limits: Limits;
  /** An earlier snapshot, whose entries are used again where their status is the same. */
  readonly since?: (Snapshot & { readonly trees: Trees }) | undefined;
  /** The result is to be compared with `since`, so it looks into the same directories. */
  readonly isSecond?: boolean;
  readonly keepsDenied?: boolean;
  readonly watch?: ScanWatch | undefined;
  readonly isLate: () => boolean;
  readonly signal?: AbortSignal | undefined;
}

interface Place extends Draft {
  /** Absent inside a repository's own data, and where only statuses are taken. */
  readonly rules: IgnoreRules | undefined;
  readonly budget: 'maxEntries' | 'maxIgnoredEntries' | 'maxSkippedEntries';
  /** The list of its entries is not whole. */
  isCut: boolean;
  counted: number;
}

/** Describes a folder by status alone, so that the limits can be applied before any copying. */
export class Scan {
  /** Directories in which a change would go unnoticed. */
  readonly unseen: string[] = [];
  readonly #options: ScanOptions;
  readonly #withDotfiles: Folder;
  /** The watch of each directory that the walk is in. */
  readonly #watches = new Map<string, number | undefined>();
  readonly #counts = { maxEntries: 0, maxIgnoredEntries: 0, maxSkippedEntries: 0 };

  constructor(options: ScanOptions) {
    this.#options = options;
    const { folder } = options;
    this.#withDotfiles = { ...folder, filters: { ...folder.filters, allow_hidden: true } };
  }

  /** The whole folder, or the directory `start` with no regard to what git ignores. */
  async run(start = ''): Promise<Place> {
    const { folder, since, signal } = this.#options;
    const rules = start === '' ? IgnoreRules.ofServedFolder(folder.root) : undefined;
    const top = this.#place(start, 'maxEntries', rules, since?.tree);
    this.#watches.set(start, this.#options.watch?.add(folder.root));
    const walker = {
      enter: (directory: Entered, parent?: Place) =>
        parent ? this.#enter(directory, parent) : top,
      select: (_: Listed, { state }: Directory<Place>) => this.#hasRoomIn(state),
      visit: (listed: Listed, directory: Directory<Place>) => this.#visit(listed, directory),
      leave: ({ state }: Directory<Place>, parent?: Place) => parent && this.#leave(state, parent),
      onUnreadable: (path: string, parent: Place) => this.#giveUp(path, parent, 'unreadable'),
    };
    await walk<Place>(folder.root, walker, { start, signal });
    if (top.isCut) throw new HistoryFailure('a folder has too many entries for a snapshot');
    return top;
  }

  /** Why the content at a path may not be kept. The server's own files are not even listed. */
  refusalAt(path: string): 'reserved' | 'denied' | undefined {
    const refusal = refusalOf(this.#withDotfiles, path);
    if (refusal === undefined) return undefined;
    if (refusal === 'RESERVED_PATH') return 'reserved';
    // A branch may have a name such as `fix.env`.
    return this.#options.keepsDenied || isInRepository(parentOf(path)) ? undefined : 'denied';
  }

  #place(path: string, budget: Place['budget'], rules?: IgnoreRules, hash?: string): Place {
    const { since } = this.#options;
    const known = hash && since ? { hash, tree: since.trees.getTree(hash) } : undefined;
    return {
      path,
      entries: new Map(),
      subdirectories: new Map(),
      known,
      rules,
      budget,
      isCut: false,
      counted: 0,
    };
  }

  #enter({ path, names }: Entered, parent: Place): Place {
    const name = nameOf(path);
    const entry = parent.entries.get(name);
    if (isOnlyChecked(entry, parent)) {
      return this.#place(path, 'maxSkippedEntries');
    }
    const old = parent.known?.tree.get(name);
    const rules = isInRepository(name) ? undefined : parent.rules?.enter(name, names);
    const budget =
      entry?.isIgnored && !rules?.isRepositoryRoot ? 'maxIgnoredEntries' : 'maxEntries';
    return this.#place(path, budget, rules, isDirectory(old) ? old?.hash : undefined);
  }

  #hasRoomIn(place: Place): boolean {
    const { limits, isSecond } = this.#options;
    // A task may add as many entries as there may have been before it.
    place.isCut ||= this.#counts[place.budget] >= limits[place.budget] * (isSecond ? 2 : 1);
    if (place.isCut) return false;
    this.#counts[place.budget] += 1;
    place.counted += 1;
    return true;
  }

  #visit(listed: Listed, directory: Directory<Place>): Next {
    const { name, path } = listed;
    const { state: place, handle } = directory;
    const refusal = this.refusalAt(path);
    const isGitLock = name.endsWith('.lock') && path.includes('.git/') && isInRepository(path);
    if (place.isCut || refusal === 'reserved' || isGitLock) return 'skip';
    const status = statusOf(listed, directory);
    if (!status) {
      // Where a directory may be listed but not entered, its entries have no status.
      place.isCut ||= !unlessUnreadable(() => handle.statusOf('.'));
      return 'skip';
    }

    const kind = kindOf(status);
    const old = place.known?.tree.get(name);
    const isIgnored = place.rules?.ignores(name, kind === 'directory') || undefined;
    const entry: Entry = { kind, ...status, isIgnored };
    entry.skipped = refusal ?? this.#reasonToSkip(handle, name, entry, old);
    const isHeld = old?.hash && !entry.skipped && old.isIgnored === isIgnored;
    const isSame = isHeld && isUnchanged(old, entry, this.#options.since?.takenAt ?? 0);
    place.entries.set(name, isSame && kind !== 'directory' ? old : entry);
    if (kind !== 'directory' || listed.type !== 'directory') {
      if (kind === 'directory') this.#giveUp(path, place, 'unreadable');
      return 'skip';
    }
    const watch = this.#options.watch?.add(
      handle.pathOf(name),
      this.#watches.get(place.path),
      name === '.git',
    );
    if (watch !== undefined && isOnlyChecked(entry, place))
      entry.digest = this.#options.watch?.digestOf(watch);
    if (entry.digest) return 'skip';
    this.#watches.set(path, watch);
    // Until `leave` says otherwise, as the directory may go before the walk enters it.
    place.subdirectories.set(name, this.#place(path, place.budget));
    if (entry.skipped !== 'limit' && !this.#options.isLate()) return undefined;
    this.#giveUp(path, place, 'limit');
    return 'skip';
  }

  #reasonToSkip(
    parent: DirectoryHandle,
    name: string,
    entry: Entry,
    old?: Entry,
  ): Entry['skipped'] {
    if (entry.kind === 'special') return 'special';
    if (entry.kind !== 'directory') return undefined;
    if (this.#options.isSecond && old?.kind === 'directory') return old.skipped;
    return entry.isIgnored && isCacheFolder(parent, name) ? 'cache' : undefined;
  }

  #leave(place: Place, parent: Place): void {
    const name = nameOf(place.path);
    const entry = parent.entries.get(name);
    if (place.isCut) {
      // What was not kept must not use up the budget of the directories that follow.
      this.#counts[place.budget] -= place.counted;
      this.#giveUp(place.path, parent, 'limit');
    } else if (entry && place.budget === 'maxSkippedEntries') {
      entry.digest = digestOf(place.entries);
      const watch = this.#watches.get(place.path);
      const isWhole = !this.unseen.at(-1)?.startsWith(`${place.path}/`);
      if (watch !== undefined && isWhole) this.#options.watch?.setDigest(watch, entry.digest);
      parent.subdirectories.delete(name);
    } else {
      parent.subdirectories.set(name, place);
    }
  }

  #giveUp(path: string, parent: Place, reason: 'limit' | 'unreadable'): void {
    const entry = parent.entries.get(nameOf(path));
    if (entry) entry.skipped ??= reason;
    parent.subdirectories.delete(nameOf(path));
    this.unseen.push(path);
  }
}

/** Whether a directory's content is not kept, and so is only checked for changes. */
const isOnlyChecked = (entry: Entry | undefined, parent: Place): boolean =>
  entry?.skipped !== undefined || parent.budget === 'maxSkippedEntries';

interface Entered {
  readonly path: string;
  readonly names: string[] | undefined;
}

/** Whether a directory plainly holds installed dependencies or a cache, which can be made again. */
export function isCacheFolder(parent: DirectoryHandle, name: string): boolean {
  if (name === 'node_modules' || name === '__pycache__') return true;
  return ['pyvenv.cfg', 'CACHEDIR.TAG'].some((marker) =>
    unlessUnreadable(() =>
      lstatSync(parent.pathOf(joinPath(name, marker)), { throwIfNoEntry: false }),
    ),
  );
}

/** A directory's own times are left out, since a lock file that comes and goes changes them. */
function digestOf(entries: Tree): string {
  let text = '';
  for (const [name, { mode, inode, size, modifiedAt, digest }] of entries) {
    text += `${name}/${mode} ${digest ?? `${inode} ${size} ${modifiedAt}`}/`;
  }
  return hashOf(text);
}
