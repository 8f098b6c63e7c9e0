import { Pacer } from '../../files/pacer.js';
import { joinPath, parentOf } from '../../files/path.js';
import type { Objects } from './objects.js';
import type { TaskSnapshots } from './store.js';
import {
  type Covered,
  isSameStatus,
  isSurelyBefore,
  type Omitted,
  permissionsOf,
  type TreeEntry,
} from './tree.js';

/** A side is absent where nothing had that name. */
export interface Change {
  readonly path: string;
  readonly before: Covered | undefined;
  readonly after: Covered | undefined;
}

/** A path that changed, but that neither the diff nor undo may touch. */
export interface Uncovered {
  readonly path: string;
  readonly reason: Omitted['reason'] | 'moved' | 'replaced' | 'later';
}

export interface Comparison {
  /** A directory comes before its content. */
  readonly changes: readonly Change[];
  readonly uncovered: readonly Uncovered[];
}

/** What differs between two snapshots. Only a path that both of them cover can be a change. */
export async function compare(
  objects: Objects,
  snapshots: TaskSnapshots,
  isVisible: (path: string) => boolean,
): Promise<Comparison> {
  const changes: Change[] = [];
  const uncovered: Uncovered[] = [];
  const intact = new Set<number | undefined>();
  const pacer = new Pacer();

  async function compareTrees(directory: string, from?: string, to?: string): Promise<void> {
    if (from === to) return;
    const [olds, news] = [entriesOf(objects, from), entriesOf(objects, to)];
    for (const name of [...new Set([...olds.keys(), ...news.keys()])].sort()) {
      if (pacer.due) await pacer.rest();
      await compareEntries(joinPath(directory, name), olds.get(name), news.get(name));
    }
  }

  async function compareEntries(
    path: string,
    before?: TreeEntry,
    after?: TreeEntry,
  ): Promise<void> {
    if (isUntouched(before, after)) {
      if (before?.kind !== 'omitted') intact.add(before?.status.inode);
      return;
    }
    const reasons = [before, after].map((side) => (side?.kind === 'omitted' ? side.reason : null));
    // Even `git status` writes there, so only a repository that comes or goes is news.
    if (reasons.every((reason) => reason === 'repository')) return;
    if (reasons.includes('filtered') || !isVisible(path)) {
      uncovered.push({ path, reason: 'filtered' });
    } else if (before?.kind === 'omitted') {
      uncovered.push({ path, reason: before.reason });
    } else if (after?.kind === 'omitted') {
      uncovered.push({ path, reason: after.reason });
    } else if (isWrittenAfter(snapshots.agentGoneAt, before, after)) {
      uncovered.push({ path, reason: 'later' });
    } else {
      const change = { path, before, after };
      changes.push(change);
      await compareTrees(path, treeOf(before), treeOf(after));
      // A touch gives a tree a new hash, too.
      if (changes.at(-1) === change && isContainer(change))
        intact.add(changes.pop()?.before?.status.inode);
    }
  }

  await compareTrees('', snapshots.before.tree, snapshots.after.tree);
  return spareMovedIn({ changes, uncovered }, intact, snapshots.before.startedAt);
}

/** A directory that is there on both sides with the same mode: only its content may differ. */
export const isContainer = ({ before, after }: Change): boolean =>
  before?.kind === 'directory' && after?.kind === 'directory' && hasSameMode(before, after);

function entriesOf(objects: Objects, hash: string | undefined): Map<string, TreeEntry> {
  const entries = hash === undefined ? [] : objects.getTree(hash).entries;
  return new Map(entries.map((entry) => [entry.name, entry]));
}

const treeOf = (entry: TreeEntry | undefined): string | undefined =>
  entry?.kind === 'directory' ? entry.hash : undefined;

const hasSameMode = (a: Covered, b: Covered): boolean =>
  permissionsOf(a.status) === permissionsOf(b.status);

/** A directory's own times follow its content, so it counts only if it was made that late. */
function isWrittenAfter(time: number | undefined, before?: Covered, after?: Covered): boolean {
  if (time === undefined || !after || (treeOf(before) && treeOf(after))) return false;
  const writtenAt = after.kind === 'directory' ? after.status.bornAt : after.status.changedAt;
  return writtenAt !== null && isSurelyBefore(time, writtenAt);
}

function isUntouched(before: TreeEntry | undefined, after: TreeEntry | undefined): boolean {
  if (!before || !after) return false;
  if (before.kind === 'omitted' || after.kind === 'omitted') {
    // The status of a directory says nothing of the files deep inside it.
    return !treeOf(before) && !treeOf(after) && isSameStatus(before.status, after.status);
  }
  return before.kind === after.kind && before.hash === after.hash && hasSameMode(before, after);
}

/**
 * A file that is older than the task, and whose old name is neither `intact` nor restored by undo,
 * was moved in from somewhere uncovered. It may be the only copy, so it stops being a change. That
 * can take the old name of another file out of undo's reach, hence the repeat.
 */
function spareMovedIn(
  { changes, uncovered }: Comparison,
  intact: ReadonlySet<number | undefined>,
  startedAt: number,
): Comparison {
  const restored = new Set([...intact, ...changes.map(({ before }) => before?.status.inode)]);
  const moved = changes.filter(({ before, after }) => {
    if (after?.status.bornAt == null || restored.has(after.status.inode)) return false;
    if (before?.kind === 'directory' && after.kind === 'directory') return false;
    return isSurelyBefore(after.status.bornAt, startedAt);
  });
  if (moved.length === 0) return { changes, uncovered };

  const spared = new Set(moved.map(({ path }) => path));
  const named = moved.filter(({ path }) => !spared.has(parentOf(path)));
  for (const { path } of changes) if (spared.has(parentOf(path))) spared.add(path);
  return spareMovedIn(
    {
      changes: changes.filter(({ path }) => !spared.has(path)),
      uncovered: [...uncovered, ...named.map(asMoved)],
    },
    intact,
    startedAt,
  );
}

const asMoved = ({ path, before }: Change): Uncovered => ({
  path,
  reason: before ? 'replaced' : 'moved',
});
