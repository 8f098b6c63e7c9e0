import { dirname } from 'node:path';
import { openDirectory } from '../../files/open.js';
import { Pacer } from '../../files/pacer.js';
import { joinPath, nameOf, parentOf } from '../../files/path.js';
import { isInside } from '../../leases/is-inside.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { inMilliseconds, readFileClock } from '../../linux/file-clock.js';
import type { Folder } from '../../settings/settings.js';
import type { History } from '../history.js';
import type { Objects } from '../store/objects.js';
import {
  ancestorsOf,
  type Entry,
  isAmong,
  isSameStatus,
  isUnchanged,
  kindOf,
  type Snapshot,
} from '../tree.js';
import { candidatesIn, copyFiles, fitBudget, linkGitObjects } from './keep-files.js';
import { inParent, unlessAbsent } from './read-entry.js';
import { type Draft, Scan } from './scan.js';

export interface CaptureOptions {
  readonly signal?: AbortSignal | undefined;
  /** The snapshot that this one is to be compared with. By default it builds on the folder's latest. */
  readonly since?: Snapshot | undefined;
  /** For files that the caller has just written and put in the store: their hashes, by path. */
  readonly stored?: ReadonlyMap<string, string> | undefined;
  /** Keeps denied files too, and files of any size. */
  readonly keepsAll?: boolean;
  /** Only these paths, with all that is in them. */
  readonly only?: readonly string[];
  /** With `only`: a directory is stored as if it were empty. */
  readonly isShallow?: boolean | undefined;
  /** With `only`: more paths, whose content a rename will take along and so need not be kept. */
  readonly moved?: readonly string[];
}

const MAX_UNSEEN_NAMED = 100;

/** Stores what a folder holds. Call it inside `history.use`, and give the result to a change. */
export async function capture(
  history: History,
  folder: Folder,
  options: CaptureOptions = {},
): Promise<Snapshot> {
  const { objects, changes, limits } = history;
  const { signal, only, keepsAll = false } = options;
  signal?.throwIfAborted();
  const lateAt = keepsAll ? Infinity : performance.now() + limits.maxMs;
  const isLate = (): boolean => performance.now() > lateAt;
  const { handle: root, stats } = openDirectory(folder, '');
  try {
    // Where nothing can be written, the folder's last change is the latest time that is known.
    const takenAt = only
      ? 0
      : await readFileClock(root.path).catch(() => inMilliseconds(stats.ctimeNs));
    const since = only ? undefined : (options.since ?? changes.baselineOf(folder.root));
    // Writes to a private copy may go through an overlay, which raises no event here.
    const isWatched = !only && !keepsAll && !isInside(folder.root, dirname(history.settings.dir));
    const folderWatch = isWatched ? history.watchOf(folder.root) : undefined;
    if (since && folderWatch?.isStill(since.tree) && (await hasSameFiles(objects, root, since)))
      return { ...since, takenAt };
    const watch = folderWatch?.beginScan();
    const isSecond = options.since !== undefined;
    const scan = new Scan({
      folder,
      limits,
      since: since && { ...since, trees: objects },
      isSecond,
      keepsDenied: keepsAll,
      watch,
      isLate,
      signal,
    });
    const draft = await (only ? scanPaths(scan, root, options) : scan.run());

    const files = candidatesIn(draft);
    linkGitObjects(objects, root, files);
    const fitting = keepsAll ? files : fitBudget(files, history.budget);
    const failures = await copyFiles(objects, root, fitting, { ...options, isLate });
    const tree = await saveTree(objects, draft, new Pacer(signal));
    watch?.end(tree);
    const leftOut = files.length - fitting.length + failures + scan.unseen.length;
    // The root stands for directories that are too many to name.
    const unseen = scan.unseen.length > MAX_UNSEEN_NAMED ? [''] : scan.unseen;
    return { tree, takenAt, leftOut, unseen };
  } finally {
    root.close();
  }
}

/** A write through a memory map, or through a hard link from outside, raises no event for the watch. */
async function hasSameFiles(
  objects: Objects,
  root: DirectoryHandle,
  { tree, takenAt }: Snapshot,
): Promise<boolean> {
  const pacer = new Pacer();
  const directories = new Map([['', tree]]);
  try {
    for (const [directory, hash] of directories) {
      if (pacer.due) await pacer.rest();
      for (const [name, old] of objects.getTree(hash)) {
        const path = joinPath(directory, name);
        if (old.kind === 'directory' && old.hash) directories.set(path, old.hash);
        if (old.kind !== 'directory' && !isUnchanged(old, root.statusOf(path), takenAt))
          return false;
      }
    }
    return true;
  } catch {
    // The walk will find out what is wrong.
    return false;
  }
}

/** A draft of the named paths and of the directories above them, which are not listed. */
async function scanPaths(
  scan: Scan,
  root: DirectoryHandle,
  { only = [], moved = [], isShallow }: CaptureOptions,
): Promise<Draft> {
  const named = new Set([...only, ...moved]);
  const top = emptyDraft('');
  const drafts = new Map([['', top]]);
  for (const path of [...new Set([...named, ...ancestorsOf(named)])].sort()) {
    const draft = isAmong(named, parentOf(path)) ? undefined : drafts.get(parentOf(path));
    const status =
      draft && unlessAbsent(() => inParent(root, path, (parent, name) => parent.statusOf(name)));
    if (!draft || !status) continue;
    const entry: Entry = { kind: kindOf(status), ...status };
    draft.entries.set(nameOf(path), entry);
    if (moved.includes(path)) entry.skipped = 'moved';
    else if (entry.kind === 'special') entry.skipped = 'special';
    else if (scan.refusalAt(path)) entry.skipped = 'denied';
    else if (entry.kind === 'directory') {
      const subdirectory = named.has(path) && !isShallow ? await scan.run(path) : emptyDraft(path);
      drafts.set(path, subdirectory);
      draft.subdirectories.set(nameOf(path), subdirectory);
    }
  }
  return top;
}

const emptyDraft = (path: string): Draft => ({
  path,
  entries: new Map(),
  subdirectories: new Map(),
  known: undefined,
});

/** A directory in which nothing has changed keeps its tree, which need not be hashed again. */
async function saveTree(objects: Objects, draft: Draft, pacer: Pacer): Promise<string> {
  const { entries, subdirectories, known } = draft;
  if (pacer.due) await pacer.rest();
  let isKnown = known?.tree.size === entries.size;
  for (const [name, entry] of entries) {
    const subdirectory = subdirectories.get(name);
    if (subdirectory && !entry.skipped) entry.hash = await saveTree(objects, subdirectory, pacer);
    isKnown &&= isSameEntry(known?.tree.get(name), entry);
  }
  return known && isKnown ? known.hash : objects.putTree(entries);
}

function isSameEntry(old: Entry | undefined, entry: Entry): boolean {
  if (!old || old === entry) return old === entry;
  const keys = ['hash', 'skipped', 'digest', 'isIgnored'] as const;
  return keys.every((key) => old[key] === entry[key]) && isSameStatus(old, entry);
}
