import type { Pacer } from '../../files/pacer.js';
import { type Entry, type Tree, type Trees } from '../tree.js';

/** A directory as a scan found it. A new entry has neither `hash` nor `skipped` yet. */
export interface Draft {
  readonly path: string;
  readonly entries: Map<string, Entry>;
  readonly subdirectories: Map<string, Draft>;
  /** The same directory in the earlier snapshot. */
  readonly known: { readonly hash: string; readonly tree: Tree } | undefined;
}

export const emptyDraft = (path: string, known?: Draft['known']): Draft => ({
  path,
  entries: new Map(),
  subdirectories: new Map(),
  known,
});

/** A directory that has just its earlier entries keeps its tree, which need not be hashed again. */
export async function saveDraft(trees: Trees, draft: Draft, pacer: Pacer): Promise<string> {
  const { entries, subdirectories, known } = draft;
  if (pacer.due) await pacer.rest();
  for (const [name, subdirectory] of subdirectories) {
    const [entry, hash] = [entries.get(name), await saveDraft(trees, subdirectory, pacer)];
    if (entry && entry.hash !== hash) entries.set(name, { ...entry, hash });
  }
  let isKnown = known?.tree.size === entries.size;
  for (const [name, entry] of entries) isKnown &&= known?.tree.get(name) === entry;
  return known && isKnown ? known.hash : trees.putTree(entries);
}
