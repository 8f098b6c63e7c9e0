import { statfsSync } from 'node:fs';
import { openDirectory } from '../../files/open.js';
import { Pacer } from '../../files/pacer.js';
import { joinPath } from '../../files/path.js';
import type { Folder } from '../../settings/settings.js';
import type { Baseline } from './baselines.js';
import { SnapshotRefused } from './failures.js';
import { inMib, type SnapshotLimits } from './limits.js';
import type { Objects } from './objects.js';
import { readContent, unlessUnreadable } from './read-workdir.js';
import { type Draft, Scan, type Unsaved } from './scan.js';
import { type TreeEntry } from './tree.js';

export interface SnapshotOptions {
  readonly objects: Objects;
  readonly baseline: Baseline | undefined;
  readonly limits: SnapshotLimits;
  readonly startedAt: number;
  readonly signal: AbortSignal;
}

/** Copies into the store what `folder` holds and the baseline does not. */
export async function takeSnapshot(folder: Folder, options: SnapshotOptions): Promise<Baseline> {
  const { objects, limits, signal } = options;
  signal.throwIfAborted();
  const pacer = new Pacer(signal);
  const scan = new Scan({ ...options, folder, pacer });
  const trees = scan.keptTrees;
  const root = openDirectory(folder, '').handle;

  async function saveTree(directory: string, draft: Draft): Promise<string> {
    const entries: TreeEntry[] = [];
    for (const entry of draft.entries) {
      entries.push('draft' in entry ? await save(joinPath(directory, entry.name), entry) : entry);
    }
    const tree = { rules: draft.rules, entries };
    const hash = objects.putTree(tree);
    trees.set(hash, tree);
    return hash;
  }

  async function save(path: string, { draft, ...entry }: Unsaved): Promise<TreeEntry> {
    if (pacer.due) await pacer.rest();
    if (draft) return { ...entry, hash: await saveTree(path, draft) };
    const { name, status, kind } = entry;
    const bytes = unlessUnreadable(() => readContent(root, path, kind, limits.maxFileBytes));
    if (!bytes) return { name, status, kind: 'omitted', reason: 'unreadable' };
    return { ...entry, hash: objects.put(bytes) };
  }

  try {
    const found = await scan.run(root);
    if (typeof found === 'string') return { tree: found, trees };
    assertRoom(objects.dir, scan.unsavedBytes + limits.minFreeBytes);
    return { tree: await saveTree('', found), trees };
  } finally {
    root.close();
  }
}

function assertRoom(dir: string, bytes: number): void {
  const { bavail, bsize } = statfsSync(dir);
  if (bavail * bsize >= bytes) return;
  throw new SnapshotRefused(`the disk of the state folder has less than ${inMib(bytes)} free`);
}
