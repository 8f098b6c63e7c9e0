import { ServerFsError } from '../contract/errors.js';
import { isWithin } from '../files/path.js';
import { oneAtATime } from '../files/write/one-at-a-time.js';
import type { Folder } from '../settings/settings.js';
import { type Change, parseChanges } from './changes.js';
import { explain, refusal } from './errors.js';
import { notePassedOver } from './passed-over.js';
import { describeUnstagedRepositories, isPending, isTakenFromDisk } from './pending.js';
import { records, toBytes, toText } from './process.js';
import { selectFiles } from './select-files.js';
import { emptyObject, type Session, someOf, withSession } from './session.js';
import { changeName, readStatus, type StatusEntry } from './status.js';

export interface CommitRequest {
  /** Checked and normalised, as are `paths`. */
  readonly path: string;
  readonly paths: readonly string[];
  readonly message: string;
}

interface Committed {
  readonly commit: string;
  readonly branch: string | null;
  readonly author: string;
  readonly files: { path: string; change?: string }[];
  readonly skipped_hooks?: string[];
}

/** Commits the named paths as the diff of the work tree shows them. The caller holds the writer lease. */
export const commit = (
  folder: Folder,
  request: CommitRequest,
  signal: AbortSignal,
): Promise<Committed & { repository: string; notes?: string[] }> =>
  oneAtATime(`git ${folder.root}`, () =>
    withSession(folder, request.path, signal, (session) => commitIn(session, request)),
  );

const MAX_LISTED = 200;

async function commitIn(session: Session, { paths, message }: CommitRequest): Promise<Committed> {
  const { git, notes } = session;
  const { head, entries } = await readStatus(session);
  if (head.in_progress) {
    const detail = `has a ${head.in_progress} in progress, which the person at the server must finish or abort.`;
    throw refusal(session, 'GIT_OPERATION_IN_PROGRESS', detail);
  }
  const author = toText(await git.run(['var', 'GIT_AUTHOR_IDENT'])).replace(/>[^>]*$/, '>');
  const selected = await selectFiles(session, entries, paths);

  const base = head.head ?? emptyObject(session, 'tree');
  const tree = await writeTree(session, base, selected);
  const changes = parseChanges(await git.run(['diff-tree', '-r', '--raw', '-z', base, tree]));
  checkChanges(session, changes, selected, paths);
  const parent = head.head ? ['-p', head.head] : [];
  const input = toBytes(`${message}\n`);
  const id = (await git.run(['commit-tree', ...parent, tree], { input })).trim();
  const changed = new Set(changes.map(({ name }) => name));
  const committed = selected.filter(({ name }) => changed.has(name));
  await publish(session, committed, { id, parent: head.head, message });

  noteReplaced(session, committed);
  if (head.branch === null)
    notes.add('HEAD is detached, so this commit is on no branch. Tell the user.');
  if (changes.length > MAX_LISTED) notes.add(`\`files\` has ${MAX_LISTED} of ${changes.length}.`);
  const hooks = notePassedOver(session);
  return {
    commit: id,
    branch: head.branch,
    author,
    files: changes
      .slice(0, MAX_LISTED)
      .map(({ name, letter }) => ({ path: session.pathOf(name), change: changeName(letter) })),
    ...(hooks.length > 0 && { skipped_hooks: hooks }),
  };
}

/** The tree of `base` with only `selected` changed, built in our copy of the index. */
async function writeTree(
  session: Session,
  base: string,
  selected: readonly StatusEntry[],
): Promise<string> {
  const { git } = session;
  // Staging comes first, since the index knows what the disk may not, such as a file's mode.
  await stage(session, selected);
  const names = new Set(selected.filter(isPending).map(({ name }) => name));
  const staged = records(await git.run(['ls-files', '--stage', '-z'])).filter((record) =>
    names.has(record.slice(record.indexOf('\t') + 1)),
  );
  const removed = [...names].map((name) => `0 ${base}\t${name}`);
  const input = [...removed, ...staged].map((record) => `${record}\0`).join('');
  await git.run(['read-tree', base]);
  await git.run(['update-index', '-z', '--index-info'], { input });
  return (await git.run(['write-tree', '--missing-ok'])).trim();
}

/** Deletions go first, so that a folder can take the place of a file, or the reverse. */
async function stage(
  { git }: Session,
  entries: readonly StatusEntry[],
  changesRepository = false,
): Promise<void> {
  const files = entries.filter(isTakenFromDisk);
  const input = [...files.filter(isGone), ...files.filter((file) => !isGone(file))]
    .map(({ name }) => `${name}\0`)
    .join('');
  await git.run(['update-index', '--add', '--remove', '-z', '--stdin'], {
    input,
    changesRepository,
  });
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
    const detail = `would lose ${session.pathOf(absent.name)} in this commit. If it is meant to go, as when a folder takes its place, name it too.`;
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

/**
 * Each step is one git process, which finishes even if the server is killed. The index goes first:
 * a stop between the two leaves the files staged. In the other order it would leave their old
 * versions staged, and the user's next commit would undo this one.
 */
async function publish(
  session: Session,
  committed: readonly StatusEntry[],
  { id, parent, message }: { id: string; parent: string | null; message: string },
): Promise<void> {
  await stage(session, committed, true);
  const reflog = `commit: ${message.split('\n', 1)[0]?.slice(0, 200)}`;
  await session.git
    .run(['update-ref', '-m', reflog, 'HEAD', id, parent ?? ''], { changesRepository: true })
    .catch((error: unknown) => {
      const cause = explain(error, session);
      if (!(cause instanceof ServerFsError)) throw cause;
      throw new ServerFsError(
        cause.code,
        `${cause.message} The files are staged, but not committed.`,
      );
    });
}

/** A version that was staged and then edited again is now in neither the index nor the commit. */
function noteReplaced(session: Session, committed: readonly StatusEntry[]): void {
  const replaced = committed
    .filter((entry) => isTakenFromDisk(entry) && /[AMT]/.test(entry.staged))
    .map(({ name, blob }) => `${session.pathOf(name)} (${blob})`);
  if (replaced.length === 0) return;
  session.notes.add(
    `The work tree's version replaced another that was staged, which \`git show ID\` still prints: ${someOf(replaced)}.`,
  );
}

const isGone = ({ staged, unstaged }: StatusEntry): boolean => staged === 'D' || unstaged === 'D';
