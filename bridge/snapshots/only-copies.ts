// Which of a task's changes undo must leave alone, because they may hold the only copy of something
// that no snapshot has. A wrong guess either way costs one more call: `force`, or `redo`.
import { isUtf8 } from 'node:buffer';
import { Pacer } from '../../files/pacer.js';
import { nameOf, parentOf } from '../../files/path.js';
import type { Change, Comparison, TreeReader } from './compare.js';
import { findLosses, type Loss } from './losses.js';
import type { Objects } from './objects.js';

export interface OnlyCopies {
  /** Older than the task, and brought from a place that is not covered. A diff does not show them. */
  readonly movedIn: ReadonlySet<string>;
  /** All that stays, those included, with the uncovered path whose content it may hold, if known. */
  readonly spared: ReadonlyMap<string, string | undefined>;
}

export async function findOnlyCopies(
  objects: Objects,
  getTree: TreeReader,
  comparison: Comparison,
  startedAt: number,
): Promise<OnlyCopies> {
  const { changes, uncovered } = comparison;
  const movedIn = addMovedIn(new Set(), comparison, startedAt);
  const moved = changes.flatMap(({ path, after }) => (movedIn.has(path) && after?.status) || []);
  const losses = await findLosses(getTree, uncovered, moved);

  const holders = new Map<string, string>();
  const findHeld = createHolderTest(objects, losses);
  const deleted = new Set(changes.flatMap(({ before, after }) => (!after && before?.hash) || []));
  const pacer = new Pacer();
  for (const change of losses.length > 0 ? changes : []) {
    if (pacer.due) await pacer.rest();
    const { path, before, after } = change;
    if (after?.kind !== 'file' || after.status.size === 0 || movedIn.has(path)) continue;
    const isOldContent = after.hash && (after.hash === before?.hash || deleted.has(after.hash));
    const loss = isOldContent ? undefined : findHeld(change);
    if (loss) holders.set(path, loss.top);
  }
  const spared = addMovedIn(new Set([...movedIn, ...holders.keys()]), comparison, startedAt);
  return { movedIn, spared: new Map([...spared].map((path) => [path, holders.get(path)])) };
}

/**
 * A file that is older than the task, and whose old name is neither intact nor restored by undo, is
 * spared. That can take the old name of another file out of undo's reach, hence the repeat.
 */
function addMovedIn(spared: Set<string>, comparison: Comparison, startedAt: number): Set<string> {
  for (const { path } of comparison.changes) if (spared.has(parentOf(path))) spared.add(path);
  const rest = comparison.changes.filter(({ path }) => !spared.has(path));
  const restored = new Set([
    ...comparison.intact,
    ...rest.map(({ before }) => before?.status.inode),
  ]);
  const moved = rest.filter(({ before, after }) => {
    if (after?.status.bornAt == null || restored.has(after.status.inode)) return false;
    if (before?.kind === 'directory' && after.kind === 'directory') return false;
    return after.status.bornAt < startedAt;
  });
  for (const { path } of moved) spared.add(path);
  return moved.length > 0 ? addMovedIn(spared, comparison, startedAt) : spared;
}

/** Text that was converted or cut down may be this much shorter than what it was made from. */
const SHRINKING = 4;
/** From this size on, new text may be an extract of any lost file, and sizes rarely match by chance. */
const MUCH_BYTES = 16_384;

/** Gives a function that finds a loss which the new content of a file may hold. */
function createHolderTest(
  objects: Objects,
  losses: readonly Loss[],
): (change: Change) => Loss | undefined {
  const bySize = losses.toSorted((a, b) => (a.size ?? MUCH_BYTES) - (b.size ?? MUCH_BYTES));
  const gone = bySize.find(({ kind }) => kind === 'gone');
  const smallest = bySize.find(({ kind }) => kind !== 'routine');
  const ofSize = new Map<number | undefined, Loss[]>();
  for (const loss of losses) if (!ofSize.get(loss.size)?.push(loss)) ofSize.set(loss.size, [loss]);

  return ({ path, before, after }) => {
    const size = after?.status.size ?? 0;
    const isAdded = before?.kind !== 'file';
    if (isAdded && gone) return gone;
    const copied = ofSize
      .get(size)
      ?.find(
        (loss) => !loss.isBuildOutput || size >= MUCH_BYTES || nameOf(loss.path) === nameOf(path),
      );
    if (isAdded && copied) return copied;
    if (!after?.hash) return smallest;

    const bytes = objects.get(after.hash);
    if (isArchive(bytes)) return smallest ?? losses[0];
    if (!smallest || !isUtf8(bytes) || bytes.includes(0)) return smallest;
    const gained =
      !isAdded && before.hash ? bytesInNewLines(objects.get(before.hash), bytes) : size;
    if (gained * SHRINKING >= (smallest.size ?? Infinity)) return smallest;
    return gained >= MUCH_BYTES ? gone : undefined;
  };
}

function bytesInNewLines(old: Buffer, now: Buffer): number {
  const known = new Set(old.toString('latin1').split('\n'));
  const lines = now.toString('latin1').split('\n');
  return lines.reduce((sum, line) => sum + (known.has(line) ? 0 : line.length + 1), 0);
}

/** How gzip, zip, bzip2, xz, zstd, 7-Zip, lz4 and RAR files begin. */
const ARCHIVE_START = /^(?:1f8b|504b0304|425a68|fd377a58|28b52ffd|377abcaf|04224d18|52617221)/;

const isArchive = (bytes: Buffer): boolean =>
  ARCHIVE_START.test(bytes.toString('hex', 0, 4)) || bytes.toString('latin1', 257, 262) === 'ustar';
