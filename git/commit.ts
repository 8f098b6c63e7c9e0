import { ServerFsError } from '../contract/errors.js';
import { isWithin } from '../files/path.js';
import { oneAtATime } from '../files/write/one-at-a-time.js';
import type { Folder } from '../settings/settings.js';
import { type Change, parseChanges } from './changes.js';
import { explain, refusal } from './errors.js';
import { notePassedOver } from './passed-over.js';
import { toBytes, toText } from './process.js';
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

/** Commits the named paths as they are in the work tree. The caller holds the writer lease. */
export const commit = (
  folder: Folder,
  request: CommitRequest,
  signal: AbortSignal,
): Promise<Committed & { repository: string; notes?: string[] }> =>
  oneAtATime(`git ${folder.root}`, () =>
    withSession(folder, request.path, signal, (session) => commitIn(session, request)),
  );

const MAX_LISTED = 200;
const STAGE = ['update-index', '--add', '--remove', '-z', '--stdin'];

async function commitIn(session: Session, { paths, message }: CommitRequest): Promise<Committed> {
  const { git, notes } = session;
  const { head, entries } = await readStatus(session);
  if (head.in_progress) {
    const detail = `has a ${head.in_progress} in progress, which the person at the server must finish or abort.`;
    throw refusal(session, 'GIT_OPERATION_IN_PROGRESS', detail);
  }
  const author = toText(await git.run(['var', 'GIT_AUTHOR_IDENT'])).replace(/>[^>]*$/, '>');
  const selected = await selectFiles(session, entries, paths);

  // The commit is built in our copy of the index, so nothing else that is staged gets into it.
  const base = head.head ?? emptyObject(session, 'tree');
  await git.run(['read-tree', base]);
  await git.run(STAGE, { input: deletedFirst(selected, isGone) });
  const tree = (await git.run(['write-tree', '--missing-ok'])).trim();
  const changes = parseChanges(await git.run(['diff-tree', '-r', '--raw', '-z', base, tree]));
  checkChanges(session, changes, selected, paths);
  const parent = head.head ? ['-p', head.head] : [];
  const input = toBytes(`${message}\n`);
  const id = (await git.run(['commit-tree', ...parent, tree], { input })).trim();
  await publish(session, changes, { id, parent: head.head, message });

  noteReplaced(session, changes, selected);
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

function checkChanges(
  session: Session,
  changes: readonly Change[],
  selected: readonly StatusEntry[],
  paths: readonly string[],
): void {
  const gone = new Set(selected.filter(isGone).map(({ name }) => name));
  const absent = changes.find(({ letter, name }) => letter === 'D' && !gone.has(name));
  if (absent) {
    const detail = `does not have ${session.pathOf(absent.name)} checked out, so a commit would delete it.`;
    throw refusal(session, 'GIT_FAILED', detail);
  }
  const changed = changes.map(({ name }) => session.pathOf(name));
  const idle = paths.filter((path) => !changed.some((one) => isWithin(one, path)));
  const reason = `Unchanged since HEAD, ignored by git, filtered, or another repository: ${someOf(idle.map((path) => path || '.'))}.`;
  if (changes.length === 0)
    throw refusal(session, 'NOTHING_TO_COMMIT', `has nothing to commit. ${reason}`);
  if (idle.length > 0) session.notes.add(`Some paths are not in the commit. ${reason}`);
}

/**
 * Each step is one git process, which finishes even if the server is killed. The index goes first:
 * a stop between the two leaves the files staged. In the other order it would leave their old
 * versions staged, and the user's next commit would undo this one.
 */
async function publish(
  session: Session,
  changes: readonly Change[],
  { id, parent, message }: { id: string; parent: string | null; message: string },
): Promise<void> {
  const input = deletedFirst(changes, ({ letter }) => letter === 'D');
  await session.git.run(STAGE, { input, changesRepository: true });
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
function noteReplaced(
  session: Session,
  changes: readonly Change[],
  selected: readonly StatusEntry[],
): void {
  const committed = new Set(changes.map(({ name }) => name));
  const replaced = selected
    .filter(
      ({ name, staged, unstaged }) => committed.has(name) && /[AMT][^.]/.test(staged + unstaged),
    )
    .map(({ name, blob }) => `${session.pathOf(name)} (${blob})`);
  if (replaced.length === 0) return;
  session.notes.add(
    `The work tree's version replaced another that was staged, which \`git show ID\` still prints: ${someOf(replaced)}.`,
  );
}

const isGone = ({ staged, unstaged }: StatusEntry): boolean => staged === 'D' || unstaged === 'D';

/** Input for `STAGE`. In this order a folder can take the place of a file, or the reverse. */
const deletedFirst = <File extends { readonly name: string }>(
  files: readonly File[],
  isDeleted: (file: File) => boolean,
): string =>
  [...files.filter(isDeleted), ...files.filter((file) => !isDeleted(file))]
    .map(({ name }) => `${name}\0`)
    .join('');
