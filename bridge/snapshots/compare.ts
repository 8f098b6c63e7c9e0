import { Pacer } from '../../files/pacer.js';
import { joinPath } from '../../files/path.js';
import type { Snapshot } from './records.js';
import {
  hasSameMode,
  isOmittedDirectory,
  isSameDirectory,
  isSameStatus,
  kindOf,
  type Omitted,
  type Side,
  type Tree,
  type TreeEntry,
} from './tree.js';

/** A side is absent where nothing had that name. */
export interface Change {
  readonly path: string;
  readonly before: Side | undefined;
  readonly after: Side | undefined;
}

/** A path that changed, but that neither the diff nor undo may touch. */
export interface Uncovered {
  readonly path: string;
  readonly reason: Omitted['reason'] | 'later' | 'rootMode';
  readonly before?: TreeEntry;
  readonly after?: TreeEntry;
}

export interface SnapshotPair {
  readonly before: Snapshot;
  readonly after: Snapshot;
  /** The second was taken after a restart. What was written after `agentGoneAt` does not count. */
  readonly recovered?: boolean;
  readonly agentGoneAt?: number;
}

export interface Comparison {
  /** A directory comes before its content, even if only that content changed. */
  readonly changes: readonly Change[];
  readonly uncovered: readonly Uncovered[];
  /** The inodes of unchanged entries in changed directories. */
  readonly intact: ReadonlySet<number>;
}

export type TreeReader = (hash: string) => Tree;

/** What differs between two snapshots. Only what the first one covers, or lacks, can be a change. */
export async function compare(getTree: TreeReader, pair: SnapshotPair): Promise<Comparison> {
  const changes: Change[] = [];
  const uncovered: Uncovered[] = [];
  const intact = new Set<number>();
  const pacer = new Pacer();

  async function compareTrees(directory: string, from?: string, to?: string): Promise<void> {
    if (from === to) return;
    const [olds, news] = [entriesOf(getTree, from), entriesOf(getTree, to)];
    for (const name of [...new Set([...olds.keys(), ...news.keys()])].sort()) {
      if (pacer.due) await pacer.rest();
      const [before, after] = [olds.get(name), news.get(name)];
      if (!before || !after || !isUntouched(before, after)) {
        await compareEntries(joinPath(directory, name), before, after);
      } else if (before.kind !== 'omitted') {
        intact.add(before.status.inode);
      }
    }
  }

  async function compareEntries(
    path: string,
    before?: TreeEntry,
    entry?: TreeEntry,
  ): Promise<void> {
    const after = entry?.kind === 'omitted' && before ? (asUncopiedFile(entry) ?? entry) : entry;
    const leaveOut = (reason: Uncovered['reason']): void =>
      void uncovered.push({ path, reason, before, after: entry });
    if (before?.kind === 'omitted') return leaveOut(before.reason);
    if (after?.kind === 'omitted') return leaveOut(after.reason);
    if (isWrittenAfter(pair.agentGoneAt, before, after)) return leaveOut('later');

    const change = { path, before, after };
    changes.push(change);
    await compareTrees(path, treeOf(before), treeOf(after));
    // A touch gives a tree a new hash, too.
    if (before && changes.at(-1) === change && isContainer(change)) {
      changes.pop();
      intact.add(before.status.inode);
    }
  }

  const [oldMode, newMode] = [pair.before.rootMode, pair.after.rootMode];
  if (oldMode !== undefined && oldMode !== newMode)
    uncovered.push({ path: '', reason: 'rootMode' });
  await compareTrees('', pair.before.tree, pair.after.tree);
  return { changes, uncovered: uncovered.filter(({ reason }) => reason !== 'reserved'), intact };
}

/** A directory that is there on both sides with the same mode: only its content may differ. */
export const isContainer = ({ before, after }: Change): boolean => isSameDirectory(before, after);

export function entriesOf(getTree: TreeReader, hash?: string | null): Map<string, TreeEntry> {
  const entries = hash ? getTree(hash).entries : [];
  return new Map(entries.map((entry) => [entry.name, entry]));
}

const treeOf = (entry: Side | undefined): string | undefined =>
  entry?.kind === 'directory' ? entry.hash : undefined;

/** Undo can copy such a file when it is about to overwrite it, so the old one can come back. */
function asUncopiedFile({ reason, status }: Omitted): Side | undefined {
  const kind = status && kindOf(status);
  if (!status || (kind !== 'file' && kind !== 'link')) return undefined;
  return ['oversize', 'limit', 'ignored'].includes(reason) ? { kind, status } : undefined;
}

/** A directory's own times follow its content, so it counts only if it was made that late. */
function isWrittenAfter(time: number | undefined, before?: Side, after?: Side): boolean {
  if (time === undefined || !after || (treeOf(before) && treeOf(after))) return false;
  const writtenAt = after.kind === 'directory' ? after.status.bornAt : after.status.changedAt;
  return writtenAt !== null && writtenAt > time + CLOCK_TICK_MS;
}

const CLOCK_TICK_MS = 20;

function isUntouched(before: TreeEntry, after: TreeEntry): boolean {
  if (before.kind !== 'omitted' && after.kind !== 'omitted') {
    return before.kind === after.kind && before.hash === after.hash && hasSameMode(before, after);
  }
  // The status of a directory says nothing of the files deep inside it.
  if (before.kind === 'directory' || after.kind === 'directory') return false;
  if (isOmittedDirectory(before) && isOmittedDirectory(after)) {
    const hasSameOwnMode = before.status?.mode === after.status?.mode;
    if (before.inside && after.inside) return before.inside === after.inside && hasSameOwnMode;
    if (before.reason === 'repository') return hasSameOwnMode;
  }
  return isSameStatus(before.status, after.status);
}
