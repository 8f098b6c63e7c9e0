import { lstatSync } from 'node:fs';
import { refusalOf } from '../../files/filters.js';
import { IgnoreRules } from '../../files/ignore/rules.js';
import { nameOf, parentOf } from '../../files/path.js';
import type { Directory, Entry as Listed, Walker } from '../../files/walk.js';
import { statusOf, walk } from '../../files/walk.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { isOnLocalDisk } from '../../linux/flush.js';
import { unlessUnreadable } from '../../linux/unless.js';
import { ownAttributesOf } from '../../linux/xattr.js';
import type { Folder } from '../../settings/settings.js';
import { HistoryFailure } from '../failures.js';
import { LIMITS, type Room, SIZE_KEYS, type Size } from '../limits.js';
import { isInRepository } from '../repository.js';
import { hashOf } from '../store/objects.js';
import { type Entry, isLeftOut, isUnchanged, kindOf } from '../tree.js';
import { type Draft, emptyDraft } from './draft.js';
import { createRecall, type Earlier } from './recall.js';

export interface ScanOptions {
  readonly folder: Folder;
  /** The scan uses it up. */
  readonly room: Room;
  /** An earlier snapshot, whose entries are used again where their status is the same. */
  readonly since?: Earlier | undefined;
  /** The result is to be compared with `since`, so it looks into the same directories. */
  readonly isSecond?: boolean;
  readonly keepsAll?: boolean;
  readonly signal?: AbortSignal | undefined;
}

interface Place extends Draft {
  /** Absent inside a repository's own data, and for a directory that was named. */
  readonly rules: IgnoreRules | undefined;
  /** The same paths are denied and ignored here as in the earlier snapshot. */
  readonly hasSameRules: boolean;
  readonly budget: 'entries' | 'ignoredEntries';
  /** The list of its entries is not whole. */
  isCut?: boolean;
  counted: number;
}

/** Describes a folder by status alone, so that the limits can be applied before any copying. */
export class Scan {
  /** Directories in which a change would go unnoticed. */
  readonly unseen: string[] = [];
  /** See `Snapshot.rules`. */
  rules: string | undefined;
  readonly options: ScanOptions;
  readonly #withDotfiles: Folder;
  readonly #wholeRoom: Room;
  readonly #startedAt = performance.now();
  readonly #takenAt: number;
  readonly #recall;

  constructor(options: ScanOptions) {
    const { folder, since } = options;
    this.options = options;
    this.#wholeRoom = { ...options.room };
    this.#withDotfiles = { ...folder, filters: { ...folder.filters, allow_hidden: true } };
    this.#takenAt = since?.takenAt ?? 0;
    const isQuiet = async (path: string) => (await this.#lookInside(path)) === 'quiet';
    // Elsewhere, a directory may gain a name and keep its times.
    if (since && isOnLocalDisk(since.root.path)) this.#recall = createRecall(since, isQuiet);
  }

  readonly isLate = (): boolean =>
    !this.options.keepsAll && performance.now() > this.#startedAt + LIMITS.maxMs;

  /** The whole folder, or the directory `start` with no regard to what git ignores. */
  async run(start = ''): Promise<Draft> {
    const { folder, since, keepsAll, signal } = this.options;
    const rules = start === '' ? IgnoreRules.ofServedFolder(folder.root) : undefined;
    const sources = [folder.filters, folder.reservedPaths, keepsAll, rules?.sources];
    this.rules = rules && hashOf(JSON.stringify(sources));
    const hasSameRules = this.rules === since?.rules;
    const draft = this.#draft(start, since?.tree);
    const top: Place = { ...draft, rules, hasSameRules, budget: 'entries', counted: 0 };
    const walker: Walker<Place> = {
      enter: ({ path, handle, names }, parent) =>
        parent ? this.#enter(parent, path, handle, names) : top,
      select: (_, { state }) => this.#hasRoomIn(state),
      visit: (listed, directory) => this.#visit(listed, directory),
      leave: ({ state }, parent) => parent && this.#leave(state, parent),
      onUnreadable: (path, parent) => void this.#giveUp(path, parent, 'unreadable'),
    };
    await walk(folder.root, walker, { start, signal });
    if (top.isCut) throw new HistoryFailure('a folder has too many entries for a snapshot');
    return top;
  }

  /** Why the content at a path may not be kept. The server's own files are not even listed. */
  refusalAt(path: string): 'reserved' | 'denied' | undefined {
    const refusal = refusalOf(this.#withDotfiles, path);
    if (refusal === undefined) return undefined;
    if (refusal === 'RESERVED_PATH') return 'reserved';
    // A branch may have a name such as `fix.env`.
    return this.options.keepsAll || isInRepository(parentOf(path)) ? undefined : 'denied';
  }

  #draft(path: string, hash: string | undefined): Draft {
    const { since } = this.options;
    return emptyDraft(path, hash && since ? { hash, tree: since.trees.getTree(hash) } : undefined);
  }

  #enter(parent: Place, path: string, handle: DirectoryHandle, names?: string[]): Place {
    const name = nameOf(path);
    const old = parent.known?.tree.get(name);
    const draft = this.#draft(path, old?.kind === 'directory' ? old.hash : undefined);
    const rules = isInRepository(name) ? undefined : parent.rules?.enter(name, names);
    const isIgnored = parent.entries.get(name)?.isIgnored && !rules?.isRepositoryRoot;
    const budget = isIgnored ? 'ignoredEntries' : 'entries';
    const known = parent.hasSameRules && !rules?.isRepositoryRoot && draft.known?.tree;
    const was = known ? known.get('.gitignore') : undefined;
    const now = known && unlessUnreadable(() => handle.statusOf('.gitignore'));
    const hasSameFile = was && now ? isUnchanged(was, now, this.#takenAt) : was === now;
    const hasSameRules = !!known && !known.has('.git') && hasSameFile;
    return { ...draft, rules, hasSameRules, budget, counted: 0 };
  }

  #hasRoomIn(place: Place): boolean {
    const { room, isSecond } = this.options;
    // A task may add as many entries as there may have been before it.
    place.isCut ||= room[place.budget] + (isSecond ? this.#wholeRoom[place.budget] : 0) <= 0;
    if (place.isCut) return false;
    room[place.budget] -= 1;
    place.counted += 1;
    return true;
  }

  #visit(listed: Listed, directory: Directory<Place>): 'skip' | Promise<'skip' | undefined> {
    const { name, path } = listed;
    const { state: place, handle } = directory;
    const refusal = this.refusalAt(path);
    const isGitLock = name.endsWith('.lock') && path.includes('.git/') && isInRepository(path);
    if (place.isCut || refusal === 'reserved' || isGitLock) return 'skip';
    const status = statusOf(listed, directory);
    // Where a directory may be listed but not entered, its entries have no status.
    if (!status) place.isCut = !unlessUnreadable(() => handle.statusOf('.'));
    if (!status) return 'skip';

    const kind = kindOf(status);
    const old = place.known?.tree.get(name);
    const isIgnored = place.rules?.ignores(name, kind === 'directory') || undefined;
    const skipped = refusal ?? (kind === 'special' ? kind : undefined);
    const entry: Entry = { kind, ...status, isIgnored, skipped };
    const isHeld = kind !== 'directory' && !skipped && old?.isIgnored === isIgnored;
    const isSame = old?.hash && isUnchanged(old, entry, this.#takenAt);
    if (!skipped) entry.attributes = isSame ? old.attributes : ownAttributesOf(handle, name);
    place.entries.set(name, isHeld && isSame ? old : entry);
    if (kind !== 'directory') return 'skip';
    if (listed.type !== 'directory') return this.#giveUp(path, place, 'unreadable');
    if (isIgnored && isCacheFolder(handle, name)) entry.skipped ??= 'cache';
    return this.#visitDirectory(path, place, entry, old?.kind === kind ? old : undefined);
  }

  async #visitDirectory(path: string, parent: Place, entry: Entry, old: Entry | undefined) {
    const { room, isSecond, keepsAll } = this.options;
    if (isSecond && old && ![old.skipped, 'denied'].includes(entry.skipped)) {
      entry.skipped = old.skipped;
      // The rules now say otherwise, so no later scan may recall this one's directories.
      if (!isLeftOut(old)) this.rules = undefined;
    }
    if (entry.skipped === 'limit' || this.isLate()) return this.#giveUp(path, parent, 'limit');
    if (entry.skipped) {
      const inside = await this.#lookInside(path);
      if (inside === 'touched') entry.isTouched = true;
      return inside === 'unseen' ? this.#giveUp(path, parent, 'limit') : 'skip';
    }
    // Where all is kept, no rule can change what an unchanged directory gives.
    const mayRecall = parent.hasSameRules || (isSecond && keepsAll);
    const isSame = old?.hash && mayRecall && isUnchanged(old, entry, this.#takenAt);
    const size = isSame && (await this.#recall?.(path, old));
    // What is recalled gets only half of the room, so that it crowds out no small file.
    const fits = (key: keyof Size, part: number) => room[key] - part >= this.#wholeRoom[key] / 2;
    if (size && SIZE_KEYS.every((key) => size[key] === 0 || fits(key, size[key]))) {
      for (const key of SIZE_KEYS) room[key] -= size[key];
      parent.entries.set(nameOf(path), old);
      return 'skip';
    }
    // The directory may go before the walk enters it.
    parent.subdirectories.set(nameOf(path), emptyDraft(path));
    return undefined;
  }

  /** Whether anything in a directory whose content is not kept has changed since the first snapshot. */
  async #lookInside(start: string): Promise<'quiet' | 'touched' | 'unseen'> {
    const { folder, isSecond, signal } = this.options;
    if (!isSecond) return 'quiet';
    let isTouched = false;
    const visit: Walker['visit'] = (listed, directory) => {
      if (this.refusalAt(listed.path) === 'reserved') return 'skip';
      isTouched = (statusOf(listed, directory)?.changedAt ?? Infinity) >= this.#takenAt;
      return isTouched ? 'stop' : undefined;
    };
    const walker = { visit, maxEntries: LIMITS.maxSkippedEntries };
    const report = await walk(folder.root, walker, { start, signal }).catch(() => undefined);
    if (isTouched) return 'touched';
    return !report || report.capped || report.skipped > 0 ? 'unseen' : 'quiet';
  }

  #leave(place: Place, parent: Place): void {
    if (!place.isCut) return void parent.subdirectories.set(nameOf(place.path), place);
    // What was not kept must not use up the budget of the directories that follow.
    this.options.room[place.budget] += place.counted;
    this.#giveUp(place.path, parent, 'limit');
  }

  #giveUp(path: string, parent: Place, reason: 'limit' | 'unreadable'): 'skip' {
    const entry = parent.entries.get(nameOf(path));
    if (entry) entry.skipped ??= reason;
    parent.subdirectories.delete(nameOf(path));
    this.unseen.push(path);
    return 'skip';
  }
}

/** Whether a directory plainly holds installed dependencies or a cache, which can be made again. */
export function isCacheFolder(parent: DirectoryHandle, name: string): boolean {
  if (name === 'node_modules' || name === '__pycache__') return true;
  return ['pyvenv.cfg', 'CACHEDIR.TAG'].some((marker) =>
    unlessUnreadable(() =>
      lstatSync(parent.pathOf(`${name}/${marker}`), { throwIfNoEntry: false }),
    ),
  );
}
