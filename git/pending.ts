/**
 * Which version of a changed path is the next to be committed. The diff of the work tree and the
 * commit both go by this file, so that a commit holds what the diff showed.
 */
import { asRecords } from './process.js';
import { objectId, type Session, someOf } from './session.js';
import type { StatusEntry } from './status.js';

/** Whether the version on disk is the one to commit. If not, the staged version is. */
export const isTakenFromDisk = ({ unstaged, isRepository }: StatusEntry): boolean =>
  unstaged !== '.' && !isRepository;

export const isGone = ({ staged, unstaged }: StatusEntry): boolean =>
  staged === 'D' || unstaged === 'D';

export const isPending = (entry: StatusEntry): boolean =>
  entry.staged !== '.' || isTakenFromDisk(entry);

/** Git lists a file twice after `git rm --cached`, unless it is ignored. The deletion counts. */
export function preferDeletions(session: Session, entries: readonly StatusEntry[]): StatusEntry[] {
  const deleted = new Set(entries.filter(({ staged }) => staged === 'D').map(({ name }) => name));
  const isLeft = ({ kind, name }: StatusEntry): boolean =>
    kind === 'untracked' && deleted.has(name);
  const left = someOf(entries.filter(isLeft).map(({ name }) => session.pathOf(name)));
  if (left) {
    session.notes.add(
      `These count as deleted, since that is staged, but are still on disk and not ignored, so the commit after the deletion can add them again: ${left}.`,
    );
  }
  return entries.filter((entry) => !isLeft(entry));
}

/** Lists new files in our copy of the index. They get no times, so git reads the real ones. */
export async function intendToAdd(session: Session, names: readonly string[]): Promise<void> {
  const blob = objectId(session, 'blob');
  await setEntries(
    session,
    names.map((name) => `100644 ${blob}\t${name}`),
  );
}

/** `entries` are as `git ls-files --stage` prints them. Mode 0 takes an entry out. */
export async function setEntries(
  { git }: Session,
  entries: readonly string[],
  changesRepository = false,
): Promise<void> {
  if (entries.length === 0) return;
  const input = asRecords(entries);
  await git.run(['update-index', '-z', '--index-info'], { input, changesRepository });
}

export const removalOf = (session: Session, name: string): string =>
  `0 ${objectId(session, 'blob')}\t${name}`;

/** Prepares our copy of the index, so that `git diff` shows the versions that would be committed. */
export async function prepareDiff(
  session: Session,
  entries: readonly StatusEntry[],
): Promise<void> {
  const { git } = session;
  const added = preferDeletions(session, entries).filter(isNewFile);
  await intendToAdd(
    session,
    added.map(({ name }) => name),
  );
  const intended = entries.filter((entry) => entry.isRepository && isOnlyIntended(entry));
  await setEntries(
    session,
    intended.map(({ name }) => removalOf(session, name)),
  );
  const asStaged = entries.filter(
    (entry) => entry.kind === 'tracked' && entry.isRepository && !isOnlyIntended(entry),
  );
  const input = asRecords(asStaged.map(({ name }) => name));
  if (input) await git.run(['update-index', '--assume-unchanged', '-z', '--stdin'], { input });
}

const isNewFile = ({ kind, isRepository }: StatusEntry): boolean =>
  kind === 'untracked' && !isRepository;

/** After `git add --intent-to-add`, the index has the name but no content. */
const isOnlyIntended = ({ unstaged }: StatusEntry): boolean => unstaged === 'A';

/** A sentence on the repositories among `entries` whose state on disk is passed over, if any. */
export function describeUnstagedRepositories(
  session: Session,
  entries: readonly StatusEntry[],
): string | undefined {
  const paths = entries
    .filter(({ isRepository, unstaged }) => isRepository && unstaged !== '.')
    .map(({ name }) => session.pathOf(name));
  if (paths.length === 0) return undefined;
  return `A submodule or inner repository counts only as it is staged, and the person at the server has not staged what these have checked out: ${someOf(paths)}.`;
}
