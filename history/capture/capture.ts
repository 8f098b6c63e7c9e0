import { dirname } from 'node:path';
import { openDirectory } from '../../files/open.js';
import { Pacer } from '../../files/pacer.js';
import { nameOf, parentOf } from '../../files/path.js';
import { isInside } from '../../leases/is-inside.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { inMilliseconds, readFileClock } from '../../linux/file-clock.js';
import type { Folder } from '../../settings/settings.js';
import type { Store } from '../store/store.js';
import { ancestorsOf, isAmong, type Snapshot } from '../tree.js';
import { type Draft, emptyDraft, saveDraft } from './draft.js';
import { keepFiles } from './keep-files.js';
import { lookAt } from './read-entry.js';
import { Scan } from './scan.js';

export interface CaptureOptions {
  readonly signal?: AbortSignal | undefined;
  /** The snapshot that this one is to be compared with. By default it builds on the folder's latest. */
  readonly since?: Snapshot | undefined;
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
  history: Store,
  folder: Folder,
  options: CaptureOptions = {},
): Promise<Snapshot> {
  const { objects, changes } = history;
  const { signal, only, keepsAll = false } = options;
  signal?.throwIfAborted();
  const { handle: root, stats } = openDirectory(folder, '');
  try {
    // Where nothing can be written, the folder's last change is the latest time that is known.
    const takenAt = only
      ? 0
      : await readFileClock(root.path).catch(() => inMilliseconds(stats.ctimeNs));
    const earlier = only ? undefined : (options.since ?? changes.baselineOf(folder.root));
    // Writes to a private copy may go through an overlay, which raises no event here.
    const still = isInside(folder.root, dirname(history.settings.dir)) ? undefined : history.still;
    const since = earlier && { ...earlier, trees: objects, root, still };
    const isSecond = options.since !== undefined;
    const scan = new Scan({ folder, room: history.newRoom(), since, isSecond, keepsAll, signal });
    const draft = await (only ? scanPaths(scan, root, options) : scan.run());

    const notKept = await keepFiles(objects, root, draft, scan);
    const own = only ? undefined : lookAt(root, '');
    if (own) draft.entries.set('', { ...own, hash: objects.putTree(new Map()) });
    const tree = await saveDraft(objects, draft, new Pacer(signal));
    // The root stands for directories that are too many to name.
    const unseen = scan.unseen.length > MAX_UNSEEN_NAMED ? [''] : scan.unseen;
    const leftOut = notKept + scan.unseen.length;
    return { tree, takenAt, leftOut, unseen, rules: scan.rules };
  } finally {
    root.close();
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
    const entry = draft && lookAt(root, path);
    if (!draft || !entry) continue;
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
