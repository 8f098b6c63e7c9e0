// The history keeps the largest of git's objects by hard links. A task that wrote into one would
// destroy the history's copy with it, so the sandbox has them read-only.
import type { History } from '../history/history.js';
import { isLinked } from '../history/store/objects.js';
import { type Entry, entryAt, type Tree } from '../history/tree.js';

/** The files in one git folder that a change's first snapshot has linked, from the workdir's root. */
export function linkedObjectsIn(history: History, changeId: string, gitFolder: string): string[] {
  try {
    const { objects, changes } = history;
    const listing = (entry: Entry | undefined): Tree =>
      entry?.kind === 'directory' && entry.hash ? objects.getTree(entry.hash) : new Map();
    const top = `${gitFolder}/objects`;
    const { before } = changes.get(changeId) ?? {};
    const folders = listing(before && entryAt(objects, before.tree, top));
    // `pack` sorts last, and matters most.
    return [...folders.keys()]
      .sort()
      .reverse()
      .flatMap((folder) =>
        [...listing(folders.get(folder))].flatMap(([name, { hash }]) =>
          isLinked(hash) ? `${top}/${folder}/${name}` : [],
        ),
      )
      .flatMap(withIndex);
  } catch {
    // A history that cannot be read never fails a task, whose reply says that it has no undo.
    return [];
  }
}

/** Git never tidies away a pack that has lost its index. */
const withIndex = (path: string): string[] => [...new Set([path, path.replace(/\.pack$/, '.idx')])];
