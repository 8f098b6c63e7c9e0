import type { ChangedFile, TaskDiff } from '../../contract/changes.js';
import { parentOf } from '../../files/path.js';
import { type Change, isContainer, type Uncovered } from './compare.js';
import { counted } from './coverage.js';
import type { LeftAlone } from './journal.js';
import { inMib, type SnapshotLimits } from './limits.js';
import type { TaskChanges } from './task-changes.js';
import type { Side } from './tree.js';
import type { PathTest } from './visibility.js';

const MAX_LIST_BYTES = 65_536;
const MAX_NAMED_PATHS = 10;
const MAX_NAMED_LENGTH = 200;

/** The fields that the replies of diff and undo share. */
export type Summary = Pick<
  TaskDiff,
  'files' | 'files_truncated' | 'hidden_files' | 'complete' | 'not_covered'
>;

type Gap = Pick<Uncovered, 'path' | 'reason'> | LeftAlone;

interface Findings {
  readonly changes: readonly Change[];
  readonly gaps: readonly Gap[];
  /** Absent for a redo, which answers only for what undo took away. */
  readonly task: TaskChanges | undefined;
  readonly isShown: PathTest;
  readonly limits: SnapshotLimits;
}

/** Paths that the caller may not see are counted, and never named. */
export function describeChanges({ changes, gaps, task, isShown, limits }: Findings): Summary {
  const all = listFiles(changes.filter(({ path }) => isShown(path)));
  const hidden = listFiles(changes.filter(({ path }) => !isShown(path))).length;
  let bytes = 0;
  const files = all.filter((file) => {
    bytes += Buffer.byteLength(JSON.stringify(file));
    return bytes <= MAX_LIST_BYTES;
  });
  return {
    files,
    files_truncated: files.length < all.length,
    ...(hidden > 0 && { hidden_files: hidden }),
    complete: gaps.length === 0 && !task?.unseen,
    not_covered: [...(task ? doubtsAbout(task) : []), ...describeGaps(gaps, isShown, limits)],
  };
}

/** What undo leaves unless it is forced. A folder stands for its content. */
export function sparedIn({ changes, spared }: TaskChanges): LeftAlone[] {
  return changes
    .filter(({ path }) => spared.has(path) && !spared.has(parentOf(path)))
    .map(({ path, before }) => {
      const holds = spared.get(path);
      if (holds !== undefined) return { path, reason: 'holder', holds };
      return { path, reason: before ? 'replaced' : 'moved' };
    });
}

export function nameSome(paths: readonly string[], isShown: PathTest): string {
  const shown = paths.filter(isShown);
  const named = shown.slice(0, MAX_NAMED_PATHS).map((path) => JSON.stringify(clip(path || '.')));
  const [more, hidden] = [shown.length - named.length, paths.length - shown.length];
  return [
    named.join(', '),
    more > 0 && `${more} more`,
    hidden > 0 && counted(hidden, 'hidden path'),
  ]
    .filter(Boolean)
    .join(' and ');
}

function describeGaps(gaps: readonly Gap[], isShown: PathTest, limits: SnapshotLimits): string[] {
  const held = gaps.flatMap((gap) => ('holds' in gap && gap.holds) || []);
  const leftOut = (cause: string) => (names: string) =>
    `Changed but left out, as ${cause}: ${names}.`;
  const forcible = (cause: string) => (names: string) =>
    `Not undone, as ${cause}: ${names}. To undo these too, pass force: true.`;
  const sentences: Record<Exclude<Gap['reason'], 'reserved'>, (names: string) => string> = {
    filtered: leftOut('hidden by the filters'),
    repository: (names) =>
      `A repository's own data was changed or deleted: ${names}. That is not covered, so its commits, its branches and the choice of branch stay as the task left them.`,
    ignored: leftOut('ignored by a .gitignore'),
    oversize: leftOut(`over ${inMib(limits.maxFileBytes)}`),
    limit: leftOut('among the largest things in a workdir that is too large for a snapshot'),
    special: leftOut('a FIFO, socket or device'),
    deep: leftOut('too long a path'),
    unreadable: leftOut('unreadable'),
    rootMode: leftOut('the mode of the workdir itself'),
    later: leftOut('written after the agent had gone'),
    moved: forcible('they may be the only copy, moved in from a place that is not covered'),
    replaced: forcible(
      'a move from a place that is not covered overwrote them, so that undo does NOT bring the old content back',
    ),
    holder: forcible(
      `they may hold the only copy of ${nameSome([...new Set(held)], isShown)}, which went or changed and is in no snapshot`,
    ),
    noRoom: (names) =>
      `Left alone, as the state folder has no room to keep what is there now: ${names}. Make room, then pass force: true.`,
    changedSince: (names) => `Left alone, as they were changed again later: ${names}.`,
    occupied: (names) =>
      `Folders kept, as they hold other files: ${names}. If the task renamed one, its denied and ignored files are in the folder that was kept.`,
  };
  return Object.entries(sentences).flatMap(([reason, sentence]) => {
    const paths = gaps.filter((gap) => gap.reason === reason).map(({ path }) => path);
    if (paths.length === 0) return [];
    // What was denied when the snapshot was taken is not named, even if it is allowed now.
    return sentence(
      reason === 'filtered' ? counted(paths.length, 'path') : nameSome(paths, isShown),
    );
  });
}

function doubtsAbout({ pair, unseen }: TaskChanges): string[] {
  const since = pair.agentGoneAt === undefined ? ALL_COUNTS : DELETIONS_COUNT;
  const blind = `Changes inside ${counted(unseen, 'folder')} too large for a snapshot are neither known nor undone.`;
  return [...(pair.recovered ? [`${RECOVERED} ${since}`] : []), ...(unseen > 0 ? [blind] : [])];
}

function listFiles(changes: readonly Change[]): ChangedFile[] {
  const parents = new Set(changes.map(({ path }) => parentOf(path)));
  return changes.flatMap((change) => describe(change, parents.has(change.path)));
}

const RECOVERED =
  'The Bridge died during this task, so the second snapshot was taken when it next started.';
const ALL_COUNTS =
  'Edits that anyone made in between count as changes of the task, and undo takes them back too.';
const DELETIONS_COUNT = 'Files that anyone deleted in between count as deleted by the task.';

const clip = (path: string): string =>
  path.length > MAX_NAMED_LENGTH ? `…${Array.from(path).slice(-MAX_NAMED_LENGTH).join('')}` : path;

/** A directory is listed, with a trailing slash, only where no path inside it implies the change. */
function describe(change: Change, hasChangesInside: boolean): ChangedFile[] {
  const { path, before, after } = change;
  if (isContainer(change)) return [];
  const nameOf = ({ kind }: Side): string => (kind === 'directory' ? `${path}/` : path);
  if (before && after && nameOf(before) === nameOf(after)) {
    return [{ path: nameOf(after), change: 'modified' }];
  }
  const listed = (side: Side | undefined, how: ChangedFile['change']): ChangedFile[] =>
    !side || (side.kind === 'directory' && hasChangesInside)
      ? []
      : [{ path: nameOf(side), change: how }];
  return [...listed(before, 'deleted'), ...listed(after, 'added')];
}
