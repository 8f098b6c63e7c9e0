import { Pacer } from '../../files/pacer.js';
import type { DirectoryHandle } from '../../linux/directory-handle.js';
import { type Entry, isLeftOut, isUnchanged, type Trees } from '../tree.js';
import { type Draft, emptyDraft } from './draft.js';

/**
 * Gives the earlier draft of a directory in which nothing has changed since `takenAt`, at any depth.
 * It lists no directory, because one whose own status is the same has the same names.
 */
export function createRecall(
  trees: Trees,
  root: DirectoryHandle,
  takenAt: number,
  isQuiet: (skippedDirectory: string) => Promise<boolean>,
) {
  // A scan that enters a changed directory asks next for those in it.
  const drafts = new Map<string, Draft | undefined>();
  const pacer = new Pacer();

  function isAsItWas(path: string, old: Entry): boolean {
    try {
      return !isLeftOut(old) && !old.isTouched && isUnchanged(old, root.statusOf(path), takenAt);
    } catch {
      // The walk will find out what is wrong.
      return false;
    }
  }

  return async function recall(path: string, directory: Entry): Promise<Draft | undefined> {
    if (drafts.has(path) || !directory.hash || !isAsItWas(path, directory)) return drafts.get(path);
    drafts.set(path, undefined);
    const tree = trees.getTree(directory.hash);
    const draft = emptyDraft(path, { hash: directory.hash, tree });
    for (const [name, old] of tree) {
      if (pacer.due) await pacer.rest();
      const inner = `${path}/${name}`;
      const subdirectory = old.kind === 'directory' && (await recall(inner, old));
      if (subdirectory) draft.subdirectories.set(name, subdirectory);
      else if (!isAsItWas(inner, old)) return undefined;
      else if (old.kind === 'directory' && (old.hash || !(await isQuiet(inner)))) return undefined;
      draft.entries.set(name, old);
    }
    drafts.set(path, draft);
    return draft;
  };
}
