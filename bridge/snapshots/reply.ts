import type { ChangedFile, TaskDiff } from '../../contract/changes.js';
import { parentOf } from '../../files/path.js';
import { type Change, isContainer, type Uncovered } from './compare.js';
import { inMib, type SnapshotLimits } from './limits.js';
import type { TaskSnapshots } from './store.js';
import type { Covered } from './tree.js';

const MAX_LIST_BYTES = 65_536;
const MAX_NAMED_PATHS = 10;
const MAX_NAMED_LENGTH = 200;

export function listFiles(changes: readonly Change[]): Pick<TaskDiff, 'files' | 'files_truncated'> {
  const parents = new Set(changes.map(({ path }) => parentOf(path)));
  const all = changes.flatMap((change) => describe(change, parents.has(change.path)));
  let bytes = 0;
  const files = all.filter((file) => {
    bytes += Buffer.byteLength(JSON.stringify(file));
    return bytes <= MAX_LIST_BYTES;
  });
  return { files, files_truncated: files.length < all.length };
}

/** What snapshots never hold, then what this task is known to have changed there. */
export function listNotCovered(
  uncovered: readonly Uncovered[],
  { recovered, agentGoneAt }: TaskSnapshots,
  { maxFileBytes }: SnapshotLimits,
): string[] {
  const oversize = `over ${inMib(maxFileBytes)}`;
  const causes: Record<Uncovered['reason'], string> = {
    filtered: 'hidden by the filters',
    repository: "a repository's own data",
    ignored: 'ignored by a .gitignore',
    oversize,
    special: 'a FIFO, socket or device',
    deep: 'too long a path',
    unreadable: 'unreadable',
    later: 'written after the agent had gone',
    moved: 'moved in from a place that is not covered',
    replaced:
      'overwritten by a move from a place that is not covered, so that undo does NOT bring the old content back',
  };
  const changed = Object.entries(causes).flatMap(([reason, cause]) => {
    const paths = uncovered.filter((item) => item.reason === reason).map(({ path }) => path);
    if (paths.length === 0) return [];
    const count = `${paths.length} ${paths.length === 1 ? 'path' : 'paths'}`;
    return `Changed but left out, as ${cause}: ${reason === 'filtered' ? count : nameSome(paths)}.`;
  });
  return [
    ...(recovered
      ? [`${RECOVERED} ${agentGoneAt === undefined ? ALL_COUNTS : DELETIONS_COUNT}`]
      : []),
    `Never covered: files that are ignored by a .gitignore, hidden by the filters or ${oversize}; .git, so commits and staging; anything outside the workdir.`,
    ...changed,
  ];
}

export const listKept = (paths: readonly string[]): string[] =>
  paths.length > 0
    ? [
        `Folders kept, as they hold other files: ${nameSome(paths)}. If the task renamed one, its hidden and ignored files are still under the new name.`,
      ]
    : [];

export function nameSome(paths: readonly string[]): string {
  const named = paths.slice(0, MAX_NAMED_PATHS).map((path) => JSON.stringify(clip(path)));
  const more = paths.length - named.length;
  return named.join(', ') + (more > 0 ? ` and ${more} more` : '');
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
  const nameOf = ({ kind }: Covered): string => (kind === 'directory' ? `${path}/` : path);
  if (before && after && nameOf(before) === nameOf(after)) {
    return [{ path: nameOf(after), change: 'modified' }];
  }
  const listed = (side: Covered | undefined, how: ChangedFile['change']): ChangedFile[] =>
    !side || (side.kind === 'directory' && hasChangesInside)
      ? []
      : [{ path: nameOf(side), change: how }];
  return [...listed(before, 'deleted'), ...listed(after, 'added')];
}
