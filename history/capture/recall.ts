import { Pacer } from '../../files/pacer.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import type { StillDirectories } from '../../linux/still-directories.js';
import { budgetOf, SIZE_KEYS, type Size } from '../limits.js';
import { isLinked } from '../store/objects.js';
import { type Entry, isLeftOut, isUnchanged, type Snapshot, type Trees } from '../tree.js';

export interface Earlier extends Snapshot {
  readonly trees: Trees;
  readonly root: DirectoryHandle;
  readonly still: StillDirectories<Entry> | undefined;
}

/**
 * Gives the size of a directory in which nothing has changed since the snapshot, at any depth. It
 * lists no directory, because one whose own status is the same has the same names.
 */
export function createRecall(
  { trees, root, still, takenAt }: Earlier,
  isQuiet: (skippedDirectory: string) => Promise<boolean>,
) {
  // A scan that enters a changed directory asks next for those in it.
  const sizes = new Map<Entry, Size | undefined>();
  const pacer = new Pacer();
  let seen = 0;
  still?.takeEvents();

  function isAsItWas(path: string, old: Entry): boolean {
    try {
      return !isLeftOut(old) && !old.isTouched && isUnchanged(old, root.statusOf(path), takenAt);
    } catch {
      // The walk will find out what is wrong.
      return false;
    }
  }

  return async function recall(path: string, directory: Entry): Promise<Size | undefined> {
    if (sizes.has(directory)) return sizes.get(directory);
    sizes.set(directory, undefined);
    const isSame = (): boolean => isAsItWas(path, directory);
    if (!(still?.check(directory, () => root.pathOf(path), isSame) ?? isSame())) return undefined;
    if (!directory.hash && !(await isQuiet(path))) return undefined;
    const size = { entries: 0, ignoredEntries: 0, bytes: 0, ignoredBytes: 0, packBytes: 0 };
    for (const [name, old] of directory.hash ? trees.getTree(directory.hash) : []) {
      if (++seen % 64 === 0 && pacer.due) await pacer.rest();
      size[directory.isIgnored ? 'ignoredEntries' : 'entries'] += 1;
      if (old.kind === 'directory') {
        const inner = await recall(`${path}/${name}`, old);
        if (!inner) return undefined;
        for (const key of SIZE_KEYS) size[key] += inner[key];
      } else if (!isAsItWas(`${path}/${name}`, old)) return undefined;
      else if (old.hash && !isLinked(old.hash)) size[budgetOf(path, old)] += old.size;
    }
    sizes.set(directory, size);
    return size;
  };
}
