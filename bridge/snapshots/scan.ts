import { VERSION } from '../../contract/versions.js';
import { isVisible } from '../../files/filters.js';
import type { Pacer } from '../../files/pacer.js';
import { joinPath } from '../../files/path.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import type { Status } from '../../linux/statx.js';
import type { Folder } from '../../settings/settings.js';
import type { Baseline } from './baselines.js';
import { SnapshotRefused } from './failures.js';
import { IgnoreRules } from './ignore-rules.js';
import { inMib, type SnapshotLimits } from './limits.js';
import { hashOf, type Objects } from './objects.js';
import { namesIn, readContent, unlessUnreadable } from './read-workdir.js';
import {
  type Covered,
  isSameStatus,
  isSurelyBefore,
  kindOf,
  type Omitted,
  type Tree,
  type TreeEntry,
} from './tree.js';

/** A directory that differs from the baseline. */
export interface Draft {
  readonly rules: string;
  readonly entries: readonly (TreeEntry | Unsaved)[];
}

/** An entry whose content is not in the store yet. A directory brings its `draft`. */
export type Unsaved = Omit<Covered, 'hash'> & { readonly draft: Draft | undefined };

export interface ScanOptions {
  readonly objects: Objects;
  readonly baseline: Baseline | undefined;
  readonly folder: Folder;
  readonly limits: SnapshotLimits;
  readonly startedAt: number;
  readonly pacer: Pacer;
}

interface ScannedDirectory {
  readonly handle: DirectoryHandle;
  readonly path: string;
  readonly rules: IgnoreRules;
}

const REPOSITORIES = new Set(['.git', '.hg', '.svn']);
const MAX_PATH_BYTES = 2048;

/** Finds what differs from the baseline by status alone, so a limit is met before any copying. */
export class Scan {
  /** The baseline's trees that still hold. */
  readonly keptTrees = new Map<string, Tree>();
  unsavedBytes = 0;
  readonly #options: ScanOptions;
  readonly #noRules: IgnoreRules;
  #entries = 0;
  #bytes = 0;

  constructor(options: ScanOptions) {
    this.#options = options;
    const { filters, reservedPaths } = options.folder;
    this.#noRules = new IgnoreRules(hashOf(JSON.stringify([VERSION, filters, reservedPaths])));
  }

  /** Gives the baseline's own hash if nothing differs. */
  run(handle: DirectoryHandle): Promise<Draft | string> {
    const root = { handle, path: '', rules: this.#noRules };
    return this.#directory(root, this.#options.baseline?.tree, false);
  }

  async #directory(
    { handle, path, rules: outer }: ScannedDirectory,
    knownHash: string | undefined,
    hasSameNames: boolean,
  ): Promise<Draft | string> {
    const { baseline, objects, pacer } = this.#options;
    const known = knownHash && (baseline?.trees.get(knownHash) ?? objects.getTree(knownHash));
    const olds = known ? known.entries : [];
    const names = hasSameNames ? olds.map(({ name }) => name) : namesIn(handle);
    const byName = hasSameNames ? undefined : new Map(olds.map((old) => [old.name, old]));
    this.#count(names.length, 0);

    // As in git, the rules of an outer repository stop at an inner one.
    const inherited = names.includes('.git') ? this.#noRules : outer;
    const text = names.includes('.gitignore') ? this.#ignoreText(handle) : undefined;
    const place = { handle, path, rules: inherited.enter(path, text) };
    const hasSameRules = !!known && known.rules === place.rules.fingerprint;

    const entries: (TreeEntry | Unsaved)[] = [];
    for (const name of names) {
      const old = byName ? byName.get(name) : olds[entries.length];
      const found = this.#entry(place, name, old, hasSameRules);
      entries.push(found instanceof Promise ? await found : found);
      if (entries.length % 64 === 1 && pacer.due) await pacer.rest();
    }
    const isSame = entries.length === olds.length && entries.every((one, at) => one === olds[at]);
    if (!known || !hasSameRules || !isSame) return { rules: place.rules.fingerprint, entries };
    this.keptTrees.set(knownHash, known);
    return knownHash;
  }

  /** Returns `old` itself where it still holds. Only a directory costs a promise. */
  #entry(
    place: ScannedDirectory,
    name: string,
    old: TreeEntry | undefined,
    hasSameRules: boolean,
  ): TreeEntry | Unsaved | Promise<TreeEntry | Unsaved> {
    const status = unlessUnreadable(() => place.handle.statusOf(name));
    if (!status) return omit(name, null, 'unreadable', old);
    const kind = kindOf(status);
    const isSame = isSameStatus(old?.status ?? null, status);
    // Matching globs costs more than the rest of a scan, so an earlier verdict is used again.
    const isJudged = hasSameRules && old?.status?.mode === status.mode;
    const verdict = isJudged ? verdictOn(old) : this.#judge(place, name, kind === 'directory');
    if (verdict) return omit(name, status, verdict, old);
    if (kind === 'special') return omit(name, status, kind, old);

    const { limits, startedAt } = this.#options;
    const held = isSame && old?.kind === kind && old.settled ? old : undefined;
    const settled = isSurelyBefore(status.changedAt, startedAt);
    const unsaved = { name, status, settled, kind, draft: undefined };
    if (kind === 'directory') return this.#subdirectory(place, unsaved, old, held);
    if (status.size > limits.maxFileBytes) return omit(name, status, 'oversize', old);
    this.#count(0, status.size);
    if (!held) this.unsavedBytes += status.size;
    return held ?? unsaved;
  }

  async #subdirectory(
    parent: ScannedDirectory,
    unsaved: Unsaved,
    old: TreeEntry | undefined,
    held: Covered | undefined,
  ): Promise<TreeEntry | Unsaved> {
    const { name, status, settled } = unsaved;
    const handle = unlessUnreadable(() => parent.handle.openReadableSubdirectory(name));
    if (!handle) return omit(name, status, 'unreadable', old);
    try {
      const place = { handle, path: joinPath(parent.path, name), rules: parent.rules };
      const knownHash = old?.kind === 'directory' ? old.hash : undefined;
      // A file system with no birth times may be remote, and not date the changes of a directory.
      const hasSameNames = held !== undefined && status.bornAt !== null;
      const found = await this.#directory(place, knownHash, hasSameNames);
      if (typeof found !== 'string') return { ...unsaved, draft: found };
      return held ?? { name, status, settled, kind: 'directory', hash: found };
    } finally {
      handle.close();
    }
  }

  #judge(
    place: ScannedDirectory,
    name: string,
    isDirectory: boolean,
  ): Omitted['reason'] | undefined {
    const path = joinPath(place.path, name);
    if (REPOSITORIES.has(name.toLowerCase())) return 'repository';
    if (!isVisible(this.#options.folder, path)) return 'filtered';
    if (Buffer.byteLength(path) > MAX_PATH_BYTES) return 'deep';
    return place.rules.ignores(path, isDirectory) ? 'ignored' : undefined;
  }

  /** It is obeyed even where the filters hide it, but then never copied. */
  #ignoreText(handle: DirectoryHandle): string | undefined {
    const { maxFileBytes } = this.#options.limits;
    return unlessUnreadable(() =>
      readContent(handle, '.gitignore', 'file', maxFileBytes),
    )?.toString();
  }

  #count(entries: number, bytes: number): void {
    const { maxEntries, maxTotalBytes } = this.#options.limits;
    this.#entries += entries;
    this.#bytes += bytes;
    if (this.#entries <= maxEntries && this.#bytes <= maxTotalBytes) return;
    const limit = this.#entries > maxEntries ? `${maxEntries} entries` : inMib(maxTotalBytes);
    throw new SnapshotRefused(
      `the workdir holds more than ${limit}. For later tasks, list what needs no undo in a .gitignore`,
    );
  }
}

/** The reasons that follow from a path and the rules alone. */
const verdictOn = (entry: TreeEntry): Omitted['reason'] | undefined =>
  entry.kind === 'omitted' && ['repository', 'filtered', 'deep', 'ignored'].includes(entry.reason)
    ? entry.reason
    : undefined;

function omit(
  name: string,
  status: Status | null,
  reason: Omitted['reason'],
  old?: TreeEntry,
): TreeEntry {
  const isSame = old?.kind === 'omitted' && old.reason === reason;
  if (isSame && isSameStatus(old.status, status)) return old;
  return { name, status, kind: 'omitted', reason };
}
