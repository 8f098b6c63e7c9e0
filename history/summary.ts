// The words and lists that replies about a change share. A hidden path is counted, and never named.
import type { ChangedFile, ChangeFiles } from '../contract/changes.js';
import { parentOf } from '../files/path.js';
import { isInRepository, repositoryOf } from './repository.js';
import type { Change } from './store/changes.js';
import type { Entry, Step } from './tree.js';
import type { PathTest } from './visibility.js';

const MAX_LIST_BYTES = 16_384;
const MAX_NAMED_PATHS = 10;
const MAX_NAMED_LENGTH = 200;

export const counted = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;

export function joinNotes(notes: readonly unknown[]): { note?: string } {
  const note = notes.filter((each) => typeof each === 'string').join(' ');
  return note ? { note } : {};
}

/** A repository's own data is not listed: see `repositoryNote`. */
export function listFiles(
  steps: readonly Step[],
  isShown: PathTest,
  maxBytes = MAX_LIST_BYTES,
): ChangeFiles {
  const outside = steps.filter(({ path }) => !isInRepository(path));
  const all = describeAll(outside.filter(({ path }) => isShown(path)));
  const hidden = describeAll(outside.filter(({ path }) => !isShown(path))).length;
  let bytes = 0;
  const files = all.filter((file) => {
    bytes += Buffer.byteLength(JSON.stringify(file));
    return bytes <= maxBytes;
  });
  return {
    files,
    files_truncated: files.length < all.length,
    ...(hidden > 0 && { hidden_files: hidden }),
  };
}

function describeAll(steps: readonly Step[]): ChangedFile[] {
  const parents = new Set(steps.map(({ path }) => parentOf(path)));
  return steps.flatMap((step) => describe(step, parents.has(step.path)));
}

/** A directory is listed, with a trailing slash, only where no path inside it implies the change. */
function describe({ path, before, after }: Step, hasStepsInside: boolean): ChangedFile[] {
  const nameOf = ({ kind }: Entry): string => (kind === 'directory' ? `${path || '.'}/` : path);
  if (before && after && nameOf(before) === nameOf(after)) {
    return [{ path: nameOf(after), change: 'modified' }];
  }
  const listed = (entry: Entry | undefined, change: ChangedFile['change']): ChangedFile[] =>
    !entry || (entry.kind === 'directory' && hasStepsInside)
      ? []
      : [{ path: nameOf(entry), change }];
  return [...listed(before, 'deleted'), ...listed(after, 'added')];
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

const clip = (path: string): string =>
  path.length > MAX_NAMED_LENGTH ? `…${Array.from(path).slice(-MAX_NAMED_LENGTH).join('')}` : path;

/** A repository is named by its work tree, since `.git` is a hidden name. */
const nameRepositories = (paths: readonly string[], isShown: PathTest): string =>
  nameSome([...new Set(paths.map((path) => parentOf(repositoryOf(path) ?? path)))], isShown);

export function repositoryNote(
  steps: readonly Step[],
  isShown: PathTest,
  fate: string,
): string | undefined {
  const paths = steps.map(({ path }) => path).filter(isInRepository);
  if (paths.length === 0) return undefined;
  return `The repository's own data (branches, commits and what is staged) ${fate}, in ${nameRepositories(paths, isShown)}.`;
}

const LATE =
  'The server died during this change, so its end was recorded at the next start. Edits that anyone made in between count as part of it.';

export const lateNote = ({ isLate }: Change): string[] => (isLate ? [LATE] : []);

/** A path that an undo leaves as it is. */
export interface Left {
  readonly path: string;
  readonly reason: keyof typeof SENTENCES;
}

const SENTENCES = {
  ignored: (names) =>
    `Changed but left, as git ignores them: ${names}. Any earlier content is kept: include_ignored: true takes them back too.`,
  denied: (names) => `Changed but not kept, as hidden by the filters: ${names}.`,
  cache: (names) => `Changed but not kept, as dependencies or caches: ${names}.`,
  limit: (names) => `Changed but not kept, as past the history's limits: ${names}.`,
  unreadable: (names) => `Changed but not kept, as unreadable: ${names}.`,
  special: (names) => `Changed but not kept, as a FIFO, socket or device: ${names}.`,
  moved: (names) => `Moved, and not found again: ${names}.`,
  unseen: (names) =>
    `Too large or unreadable, so changes inside are neither known nor undone: ${names}.`,
  afterLoss: (names) =>
    `New files that stay, as the task deleted something that the history does not hold: ${names}. To remove them, pass force: true.`,
  repository: (names) =>
    `Others have worked in the repository since the change began, so its branches, commits and index stay as they are, in ${names}. To take them back too, pass force: true.`,
  changedSince: (names) => `Left alone, as they were changed again later: ${names}.`,
  occupied: (names) => `Folders kept, as they hold other files: ${names}.`,
} satisfies Record<string, (names: string) => string>;

export function describeLeft(left: readonly Left[], isShown: PathTest): string[] {
  return Object.entries(SENTENCES).flatMap(([reason, sentence]) => {
    const paths = left.filter((each) => each.reason === reason).map(({ path }) => path);
    if (paths.length === 0) return [];
    // What was denied when the snapshot was taken is not named, even if it is allowed now.
    if (reason === 'denied') return sentence(counted(paths.length, 'path'));
    return sentence((reason === 'repository' ? nameRepositories : nameSome)(paths, isShown));
  });
}
