import { openDirectory } from '../../../files/open.js';
import { Pacer } from '../../../files/pacer.js';
import { joinPath } from '../../../files/path.js';
import type { DirectoryHandle } from '../../../linux/directory-handle.js';
import { inMilliseconds, readFileClock } from '../../../linux/file-clock.js';
import type { Folder } from '../../../settings/settings.js';
import type { Baseline } from '../baselines.js';
import { SnapshotRefused } from '../failures.js';
import { inMib, type SnapshotLimits } from '../limits.js';
import type { Objects } from '../objects.js';
import { readContent, unlessUnreadable } from '../read-workdir.js';
import { permissionsOf, type Tree, type TreeEntry } from '../tree.js';
import {
  type Draft,
  type DraftEntry,
  forEachLeaf,
  isUnsaved,
  omit,
  type Unsaved,
} from './draft.js';
import { countGaps, dropFiles } from './fit-limits.js';
import { Scan } from './scan.js';

export interface SnapshotOptions {
  readonly objects: Objects;
  readonly limits: SnapshotLimits;
  readonly epoch: string;
  readonly baseline: Baseline | undefined;
  /** Whether the baseline is the first snapshot of a task, with which this one is to be compared. */
  readonly isSecond: boolean;
  readonly taskPath: string | undefined;
  /** For a folder that the caller has just written: the hashes that it has put in the store, by path. */
  readonly stored?: ReadonlyMap<string, string> | undefined;
  readonly signal: AbortSignal;
}

/** Copies into the store what `folder` holds and the baseline does not. */
export async function takeSnapshot(folder: Folder, options: SnapshotOptions): Promise<Baseline> {
  const { objects, limits, epoch, baseline, isSecond, signal } = options;
  signal.throwIfAborted();
  const room = objects.freeBytes() - limits.minFreeBytes;
  // A second snapshot can do without copies: undo keeps what it overwrites when the time comes.
  if (room < 0 && !isSecond) throw noRoom(limits);
  const lateAt = performance.now() + limits.maxMs;
  const isLate = (): boolean => performance.now() > lateAt;
  const pacer = new Pacer(signal);
  const isTrusted = baseline?.snapshot.epoch === epoch;
  const { handle: root, stats } = openDirectory(folder, '');
  try {
    // Where nothing can be written, the folder's last change is the latest time that is known.
    const startedAt = await readFileClock(root.path).catch(() => inMilliseconds(stats.ctimeNs));
    const draft = await new Scan({
      taskPath: options.taskPath,
      folder,
      limits,
      startedAt,
      pacer,
      isLate,
      putTree: (tree) => objects.putJson(tree),
      baseline: baseline && {
        tree: baseline.snapshot.tree,
        getTree: (hash) => baseline.trees.get(hash) ?? objects.getTree(hash),
        isTrusted,
        isBinding: isSecond,
      },
    }).run(root);
    dropFiles(draft, {
      total: isSecond ? Infinity : limits.maxTotalBytes,
      unsaved: Math.min(room, limits.maxTotalBytes),
    });

    const writer = new SnapshotWriter(options, root, pacer, isTrusted);
    await writer.saveFiles(draft, isLate);
    objects.endBatch();
    const tree = await writer.saveTree(draft);
    const rootMode = permissionsOf({ mode: Number(stats.mode) });
    const snapshot = { tree, startedAt, epoch, rootMode, ...countGaps(draft) };
    return { snapshot, trees: writer.trees };
  } finally {
    root.close();
  }
}

export const noRoom = ({ minFreeBytes }: SnapshotLimits): SnapshotRefused =>
  new SnapshotRefused(`the disk of the state folder has less than ${inMib(minFreeBytes)} free`);

/** Files within this of each other in size are copied in the order of their paths. */
const SIZE_STEP = 65_536;

class SnapshotWriter {
  readonly trees = new Map<string, Tree>();
  readonly #options: SnapshotOptions;
  readonly #root: DirectoryHandle;
  readonly #pacer: Pacer;
  readonly #isTrusted: boolean;

  constructor(options: SnapshotOptions, root: DirectoryHandle, pacer: Pacer, isTrusted: boolean) {
    this.#options = options;
    this.#root = root;
    this.#pacer = pacer;
    this.#isTrusted = isTrusted;
  }

  /** Small files come first, so that it is the largest which are left out if time runs short. */
  async saveFiles(root: Draft, isLate: () => boolean): Promise<void> {
    const files: { entry: Unsaved; parent: Draft; index: number; rank: number }[] = [];
    forEachLeaf(root, (entry, parent, index) => {
      if (!isUnsaved(entry)) return;
      files.push({ entry, parent, index, rank: Math.floor(entry.status.size / SIZE_STEP) });
    });
    for (const { entry, parent, index } of files.sort((a, b) => a.rank - b.rank)) {
      if (this.#pacer.due) await this.#pacer.rest();
      parent.entries[index] = isLate() ? omit(entry, 'limit') : this.#saveFile(parent, entry);
    }
  }

  async saveTree({ entries: found, known }: Draft): Promise<string> {
    if (this.#pacer.due) await this.#pacer.rest();
    const entries: TreeEntry[] = [];
    for (const entry of found) {
      if (entry.kind === 'draft') {
        const { name, status, settled, draft, unchanged } = entry;
        const hash = await this.saveTree(draft);
        const isSame = unchanged?.hash === hash;
        entries.push(isSame ? unchanged : { name, status, settled, kind: 'directory', hash });
      } else if (!isUnsaved(entry)) {
        entries.push(entry);
      }
    }
    const isKnown = known && this.#isTrusted && isSameList(entries, known.tree.entries);
    const tree = isKnown ? known.tree : { entries };
    const hash = isKnown ? known.hash : this.#options.objects.putJson(tree);
    this.trees.set(hash, tree);
    return hash;
  }

  #saveFile(parent: Draft, entry: Unsaved): TreeEntry {
    const { objects, limits, stored } = this.#options;
    const path = joinPath(parent.path, entry.name);
    const hash = stored?.get(path);
    if (hash) return { ...entry, hash };
    const bytes = unlessUnreadable(() =>
      readContent(this.#root, path, entry.kind, limits.maxFileBytes),
    );
    return bytes ? { ...entry, hash: objects.putInBatch(bytes) } : omit(entry, 'unreadable');
  }
}

const isSameList = (a: readonly DraftEntry[], b: readonly DraftEntry[]): boolean =>
  a.length === b.length && a.every((entry, index) => entry === b[index]);
