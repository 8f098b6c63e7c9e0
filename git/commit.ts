import { messageOf, ServerFsError } from '../contract/errors.js';
import { isTrue } from '../files/ignore/git-config.js';
import { assertNewBranch, onNewBranch } from './branches.js';
import { settingOf } from './config.js';
import { type Draft, entriesFor, makeDraft } from './draft.js';
import { explain, refusal } from './errors.js';
import { type HookHost, planHooks } from './hooks.js';
import { judgeDraft } from './judge-draft.js';
import { someFiles } from './pages.js';
import { setEntries } from './pending.js';
import { toBytes, toText } from './process.js';
import type { Session } from './session.js';
import { changeName } from './status.js';

export interface CommitRequest {
  /** Checked and normalised. */
  readonly paths: readonly string[];
  readonly message: string;
  readonly branch?: string | undefined;
  readonly no_verify: boolean;
}

interface Committed {
  readonly commit: string;
  readonly branch: string | null;
  readonly author: string;
  readonly files: { path: string; change?: string }[];
  readonly skipped_hooks?: string[];
}

/** Commits the named paths as the diff of the work tree shows them. */
export async function commit(
  session: Session,
  request: CommitRequest,
  host: HookHost,
): Promise<Committed> {
  const { git, notes } = session;
  const first = await host.withLease(() => makeDraft(session, request.paths, request.message));
  const author = toText(await git.run(['var', 'GIT_AUTHOR_IDENT'])).replace(/>[^>]*$/, '>');
  const branch = request.branch || first.head.branch;
  const newBranch = branch === first.head.branch ? null : branch;
  if (newBranch) await assertNewBranch(session, newBranch);
  const hooks = planHooks(session, ['commit', 'committed'], host, request.no_verify);
  const { commit: before, committed: after } = hooks.runners;

  async function make(): Promise<Draft & { id: string }> {
    const draft = before ? await judgeDraft(session, first, before) : first;
    const id = await writeCommit(session, draft);
    await host.withLease(() => publish(session, draft, id));
    return { ...draft, id };
  }
  // A hook may look at the branch, so that is made first.
  const { id, changes } = await (newBranch
    ? onNewBranch(session, first.head, newBranch, make)
    : make());
  const complaint = await after?.(session.root, { stage: 'committed' }).catch(messageOf);
  if (complaint !== undefined)
    notes.add(`The commit is made, but its post-commit hook did not pass:\n${complaint}`);

  if (branch === null)
    notes.add('HEAD is detached, so this commit is on no branch. Tell the user.');
  const rows = changes.map(({ name, letter }) => ({
    path: session.pathOf(name),
    change: changeName(letter),
  }));
  return { commit: id, branch, author, files: someFiles(notes, rows), ...hooks.skipped };
}

async function writeCommit(session: Session, { head, tree, message }: Draft): Promise<string> {
  const { git } = session;
  const args = [...(head.head ? ['-p', head.head] : []), tree];
  const input = toBytes(message);
  if (!isTrue(settingOf(git.config, 'commit.gpgsign'))) {
    return (await git.run(['commit-tree', ...args], { input })).trim();
  }
  try {
    return (await git.run(['commit-tree', '-S', ...args], { input, usesLogins: true })).trim();
  } catch {
    const detail =
      'asks for signed commits, and signing failed, so nothing was committed. The person at the server must unlock the key in an agent that the server can reach, and name any signing program in their global config.';
    throw refusal(session, 'GIT_SIGNING_FAILED', detail);
  }
}

/**
 * Each step is one git process, which finishes even if the server is killed. The index goes first:
 * a stop between the two leaves the files staged. In the other order it would leave their old
 * versions staged, and the user's next commit would undo this one.
 */
async function publish(
  session: Session,
  { head, message, restaged }: Draft,
  id: string,
): Promise<void> {
  const change = (...args: string[]) => session.git.run(args, { changesRepository: true });
  await setEntries(session, await entriesFor(session, restaged), true);
  const reflog = `commit: ${message.split('\n', 1)[0]?.slice(0, 200)}`;
  await change('update-ref', '-m', reflog, 'HEAD', id, head.head ?? '').catch((error: unknown) => {
    const cause = explain(error, session);
    if (!(cause instanceof ServerFsError)) throw cause;
    throw new ServerFsError(
      cause.code,
      `${cause.message} The files are staged, but not committed.`,
    );
  });
  // This only notes the files' times, which the next git would do too.
  await change('update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh').catch(
    () => {},
  );
}
