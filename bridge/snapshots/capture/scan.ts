import { IgnoreRules } from '../../../files/ignore/rules.js';
import type { Pacer } from '../../../files/pacer.js';
import { isWithin, joinPath } from '../../../files/path.js';
import type { DirectoryHandle } from '../../../linux/directory-handle.js';
import type { Status } from '../../../linux/statx.js';
import type { Folder } from '../../../settings/settings.js';
import { looksBuilt } from '../build-output.js';
import type { SnapshotLimits } from '../limits.js';
import { namesIn, unlessUnreadable } from '../read-workdir.js';
import {
  type Covered,
  isSameStatus,
  kindOf,
  type Omitted,
  type Tree,
  type TreeEntry,
} from '../tree.js';
import { isReserved, mayCopy, type PathTest } from '../visibility.js';
import { type Draft, type DraftEntry, omit } from './draft.js';
import { dropFolders } from './fit-limits.js';
import { holdsRepository, listInside } from './list-inside.js';

export interface ScanBaseline {
  readonly tree: string;
  getTree(hash: string): Tree;
  /** Its objects are in the store, and the filters are those that it was taken under. */
  readonly isTrusted: boolean;
  /** What it covers stays covered and what it ignores stays ignored, whatever the rules are now. */
  readonly isBinding: boolean;
}

export interface ScanOptions {
  readonly folder: Folder;
  readonly limits: SnapshotLimits;
  readonly baseline: ScanBaseline | undefined;
  /** The folder that the task works in, which may be a repository deep inside an ignored one. */
  readonly taskPath?: string;
  readonly startedAt: number;
  readonly pacer: Pacer;
  readonly isLate: () => boolean;
  /** Stores a tree and gives its hash. */
  readonly putTree: (tree: Tree) => string;
}

interface Place {
  readonly handle: DirectoryHandle;
  readonly path: string;
  readonly rules: IgnoreRules;
}

type Named = Pick<Covered, 'name' | 'status'>;

const REPOSITORY = /^\.(?:git|hg|svn)$/i;
const MAX_PATH_BYTES = 2048;
const LISTED_INSIDE: readonly Omitted['reason'][] = ['repository', 'filtered', 'ignored'];

/** Describes a folder by status alone, so that the limits are applied before any copying. */
export class Scan {
  readonly #options: ScanOptions;
  readonly #mayCopy: PathTest;
  readonly #isBound: boolean;
  readonly #isTrusted: boolean;

  constructor(options: ScanOptions) {
    this.#options = options;
    this.#mayCopy = mayCopy(options.folder);
    this.#isBound = options.baseline?.isBinding ?? false;
    this.#isTrusted = options.baseline?.isTrusted ?? false;
  }

  run(handle: DirectoryHandle): Promise<Draft> {
    const { folder, baseline } = this.#options;
    // A folder that is itself ignored is still the one that its owner wants covered.
    const rules = IgnoreRules.at(folder.root, { evenWithoutRepository: true }).admitted();
    const root = { handle, path: '', rules };
    return this.#directory(root, namesIn(handle), this.#known(baseline?.tree));
  }

  async #directory(place: Place, names: readonly string[], known: Draft['known']): Promise<Draft> {
    const { limits, pacer } = this.#options;
    // A task may add as many entries as there may have been before it.
    const maxEntries = limits.maxEntries * (this.#isBound ? 2 : 1);
    const draft: Draft = { path: place.path, entries: [], count: names.length, known };
    const olds = known?.tree.entries ?? [];
    let at = 0;
    let fitsAgainAt = 2 * maxEntries;
    for (const name of names) {
      // Both lists are sorted.
      while ((olds[at]?.name ?? name) < name) at += 1;
      const found = this.#entry(place, name, olds[at]?.name === name ? olds[at] : undefined);
      const entry = found instanceof Promise ? await found : found;
      draft.entries.push(entry);
      if (entry.kind === 'draft') draft.count += entry.draft.count;
      // Fitting on the way bounds the memory that a huge folder takes.
      if (draft.count > fitsAgainAt) fitsAgainAt = this.#fit(draft, maxEntries) + maxEntries;
      if (draft.entries.length % 64 === 1 && pacer.due) await pacer.rest();
    }
    this.#fit(draft, maxEntries);
    return draft;
  }

  #fit(draft: Draft, maxEntries: number): number {
    if (draft.count > maxEntries) dropFolders(draft, draft.count - maxEntries, this.#isBound);
    return draft.count;
  }

  /** Returns `old` itself where it still holds. Only a directory costs a promise. */
  #entry(place: Place, name: string, old: TreeEntry | undefined): DraftEntry | Promise<DraftEntry> {
    const status = unlessUnreadable(() => place.handle.statusOf(name));
    if (!status) return omit({ name, status: null }, 'unreadable', old);
    const kind = kindOf(status);
    const reason = this.#reasonToOmit(place, name, kind === 'directory', old);
    if (reason === 'reserved') return omit({ name, status: null }, reason, old);
    if (reason && kind === 'directory' && LISTED_INSIDE.includes(reason)) {
      return this.#omitDirectory(place, { name, status }, reason, old);
    }
    if (reason) return omit({ name, status }, reason, old);
    if (kind === 'special') return omit({ name, status }, kind, old);

    const isSame = this.#isTrusted && old?.kind === kind && isSameStatus(old.status, status);
    const unchanged = isSame && old.settled ? old : undefined;
    if (kind === 'directory') return this.#subdirectory(place, { name, status }, old, unchanged);
    if (status.size > this.#options.limits.maxFileBytes) {
      return omit({ name, status }, 'oversize', old);
    }
    return unchanged ?? { name, status, settled: this.#isSettled(status), kind, hash: undefined };
  }

  #reasonToOmit(
    place: Place,
    name: string,
    isDirectory: boolean,
    old: TreeEntry | undefined,
  ): Omitted['reason'] | undefined {
    const wasCovered = old !== undefined && old.kind !== 'omitted';
    // These verdicts follow from the path and the filters alone, and cost more than the rest.
    if (!wasCovered || !this.#isTrusted) {
      const path = joinPath(place.path, name);
      if (REPOSITORY.test(name)) return 'repository';
      if (!this.#mayCopy(path)) {
        return isReserved(this.#options.folder, path) ? 'reserved' : 'filtered';
      }
      if (Buffer.byteLength(path) > MAX_PATH_BYTES) return 'deep';
    }
    if (this.#isBound && wasCovered) return undefined;
    if (this.#isBound && old?.kind === 'omitted') {
      if (['ignored', 'filtered', 'limit'].includes(old.reason)) return old.reason;
    }
    if (!place.rules.ignores(name, isDirectory)) return undefined;
    return isDirectory && !this.#isBound && this.#mayHoldRepository(place, name)
      ? undefined
      : 'ignored';
  }

  /** To git, a repository inside an ignored folder has rules of its own, so the scan goes in. */
  #mayHoldRepository({ handle, path }: Place, name: string): boolean {
    const inner = joinPath(path, name);
    if (isWithin(this.#options.taskPath ?? '', inner)) return true;
    return holdsRepository(handle, name, looksBuilt(inner) ? 0 : 1);
  }

  async #subdirectory(
    parent: Place,
    { name, status }: Named,
    old: TreeEntry | undefined,
    unchanged: Covered | undefined,
  ): Promise<DraftEntry> {
    const { limits, isLate } = this.#options;
    const mayDrop = !this.#isBound || old?.kind !== 'directory';
    if (mayDrop && isLate()) return omit({ name, status }, 'limit', old);
    const handle = unlessUnreadable(() => parent.handle.openReadableBeneath(name));
    if (!handle) return omit({ name, status }, 'unreadable', old);
    try {
      const known = this.#known(old?.kind === 'directory' ? old.hash : undefined);
      // A file system with no birth times may be remote, and not date the changes of a directory.
      const hasSameNames = known && unchanged && status.bornAt !== null;
      const names = hasSameNames ? known.tree.entries.map((each) => each.name) : namesIn(handle);
      if (mayDrop && names.length > limits.maxEntries) return omit({ name, status }, 'limit', old);
      const rules = parent.rules.enter(name, names);
      const place = { handle, path: joinPath(parent.path, name), rules };
      const draft = await this.#directory(place, names, known);
      return { kind: 'draft', name, status, settled: this.#isSettled(status), draft, unchanged };
    } finally {
      handle.close();
    }
  }

  async #omitDirectory(
    { handle }: Place,
    { name, status }: Named,
    reason: Omitted['reason'],
    old: TreeEntry | undefined,
  ): Promise<Omitted> {
    const { limits, pacer, putTree, isLate } = this.#options;
    const wasTooLarge = old?.kind === 'omitted' && old.inside === null;
    const isHopeless = isLate() || (wasTooLarge && isSameStatus(old.status, status));
    const tree = isHopeless ? null : await listInside(handle, name, reason, limits, pacer);
    return omit({ name, status, inside: tree && putTree(tree) }, reason, old);
  }

  #known(hash: string | undefined): Draft['known'] {
    const { baseline } = this.#options;
    return hash && baseline ? { hash, tree: baseline.getTree(hash) } : undefined;
  }

  #isSettled({ changedAt }: Status): boolean {
    return changedAt < this.#options.startedAt;
  }
}
