// A commit before it is made. Its files are in our copy of the index.
import { isWithin } from '../files/path.js';
import { type Change, compareTrees, listFiles } from './changes.js';
import { refusal } from './errors.js';
import {
  describeUnstagedRepositories,
  isGone,
  isPending,
  isTakenFromDisk,
  removalOf,
  setEntries,
} from './pending.js';
import { asRecords, toText } from './process.js';
import { selectFiles } from './select-files.js';
import { objectId, type Session, someOf } from './session.js';
import { assertNothingUnfinished, type Head, readStatus, type StatusEntry } from './status.js';

export interface Draft {
  readonly head: Head;
  readonly base: string;
  readonly tree: string;
  readonly message: string;
  readonly changes: readonly Change[];
  /** The names whose entries the real index must take from our copy. */
  readonly restaged: readonly string[];
}

/** HEAD's tree, with only the changes at or below `paths`. */
export async function makeDraft(
  session: Session,
  paths: readonly string[],
  typed: string,
): Promise<Draft> {
  const { git } = session;
  const { head, entries } = await readStatus(session);
  assertNothingUnfinished(session, head);
  const selected = await selectFiles(session, entries, paths);
  const base = head.head ?? objectId(session, 'tree');

  // Staging comes first, since the index knows what the disk may not, such as a file's mode.
  // Deletions lead, so that a folder can take the place of a file, or the reverse.
  const fromDisk = selected.filter(isTakenFromDisk);
  await setEntries(
    session,
    fromDisk.filter(isGone).map(({ name }) => removalOf(session, name)),
  );
  const input = asRecords(fromDisk.filter((file) => !isGone(file)).map(({ name }) => name));
  if (input) await git.run(['update-index', '--add', '--remove', '-z', '--stdin'], { input });
  const staged = await entriesFor(
    session,
    selected.filter(isPending).map(({ name }) => name),
  );
  await git.run(['read-tree', '--reset', '-i', base]);
  await setEntries(session, staged);
  const tree = await writeTree(session);

  const changes = await compareTrees(session, base, tree);
  checkChanges(session, changes, selected, paths);
  noteReplaced(session, fromDisk);
  const message = await cleanMessage(session, Buffer.from(typed));
  return { head, base, tree, message, changes, restaged: fromDisk.map(({ name }) => name) };
}

/** As `git commit --message` does. */
export const cleanMessage = async ({ git }: Session, input: Buffer): Promise<string> =>
  toText(await git.run(['stripspace'], { input }));

export const writeTree = async ({ git }: Session): Promise<string> =>
  (await git.run(['write-tree', '--missing-ok'])).trim();

/** What makes another index agree with our copy on `names`. */
export async function entriesFor(session: Session, names: readonly string[]): Promise<string[]> {
  const wanted = new Set(names);
  const present = (await listFiles(session)).filter(({ name }) => wanted.has(name));
  return [
    ...names.map((name) => removalOf(session, name)),
    ...present.map(({ mode, blob, name }) => `${mode} ${blob}\t${name}`),
  ];
}

function checkChanges(
  session: Session,
  changes: readonly Change[],
  selected: readonly StatusEntry[],
  paths: readonly string[],
): void {
  const gone = new Set(selected.filter(isGone).map(({ name }) => name));
  const absent = changes.find(({ letter, name }) => letter === 'D' && !gone.has(name));
  if (absent) {
    const lost = session.shows(absent.name) ? session.pathOf(absent.name) : 'a filtered file';
    const detail = `would lose ${lost} in this commit. If it is meant to go, as when a folder takes its place, name it too.`;
    throw refusal(session, 'GIT_FAILED', detail);
  }
  const changed = changes.map(({ name }) => session.pathOf(name));
  const idle = paths.filter((path) => !changed.some((one) => isWithin(one, path)));
  const unstaged = describeUnstagedRepositories(session, selected);
  const reason = `Unchanged since HEAD, ignored by git, filtered, or another repository: ${someOf(idle.map((path) => path || '.'))}.`;
  if (changes.length === 0)
    throw refusal(session, 'NOTHING_TO_COMMIT', `has nothing to commit. ${unstaged ?? reason}`);
  if (idle.length > 0) session.notes.add(`Some paths are not in the commit. ${reason}`);
  if (unstaged) session.notes.add(unstaged);
}

/** A version that was staged and then edited again will be in neither the index nor the commit. */
function noteReplaced(session: Session, fromDisk: readonly StatusEntry[]): void {
  const replaced = fromDisk
    .filter(({ staged }) => /[AMT]/.test(staged))
    .map(({ name, blob }) => `${session.pathOf(name)} (${blob})`);
  if (replaced.length === 0) return;
  session.notes.add(
    `The work tree's version replaced another that was staged, which \`git show ID\` still prints: ${someOf(replaced)}.`,
  );
}
