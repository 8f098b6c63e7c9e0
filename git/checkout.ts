import { relative } from 'node:path';
import { pathError } from '../files/errors.js';
import { isWithin, joinPath } from '../files/path.js';
import { isInside } from '../leases/is-inside.js';
import { setUpstream } from './branches.js';
import { compareTrees, listFiles, readChanges, type Version } from './changes.js';
import { remotesOf } from './config.js';
import { refusal } from './errors.js';
import { findHooks } from './hooks.js';
import { assertCanWrite, isBlocked } from './obstacles.js';
import { someFiles } from './pages.js';
import { asRecords } from './process.js';
import { assertInRepository } from './select-files.js';
import { findCommit, objectId, requireCommit, type Session, someOf } from './session.js';
import {
  assertNoFilterProgram,
  assertNothingUnfinished,
  readStatus,
  type Status,
  SUBMODULE_MODE,
} from './status.js';
import { findWithheld, withheldError } from './withheld.js';

export interface CheckoutRequest {
  readonly ref: string;
  /** Checked and normalised. */
  readonly paths: readonly string[] | undefined;
}

/** Runs `work`, which changes only `paths`, as one change in the history. */
type Recorder<Recorded> = (paths: string[], work: () => Promise<void>) => Promise<Recorded>;

interface Plan {
  readonly branch: string | null;
  /** The files that git will write or remove, each with the content that it gets. */
  readonly files: readonly Version[];
  /** What it will change in its own folder. */
  readonly gitFiles: readonly string[];
  write(): Promise<unknown>;
}

/** Switches branch, or restores `paths` from a commit. The caller holds the lease. */
export async function checkout<Recorded extends object>(
  session: Session,
  { ref, paths }: CheckoutRequest,
  record: Recorder<Recorded>,
): Promise<Recorded & { branch: string | null; files: string[] }> {
  const { git, folder, folders, notes } = session;
  const status = await readStatus(session);
  assertNothingUnfinished(session, status.head);
  const plan = await (paths
    ? planRestore(session, status, ref || 'HEAD', paths)
    : planSwitch(session, status, ref));
  const withheld = await findWithheld(session, status);
  const secret = plan.files.find(({ blob }) => withheld.has(blob));
  if (secret) throw withheldError(session, session.pathOf(secret.name));
  await assertNoFilterProgram(
    session,
    plan.files.map(({ name }) => name),
  );
  await assertCanWrite(session, plan.files);

  const written = plan.files.map(({ name }) => session.pathOf(name));
  const hasGitFolder = isInside(folders.gitDir, folder.root);
  const gitFiles = plan.gitFiles.map((name) =>
    joinPath(relative(folder.root, folders.gitDir), name),
  );
  const recorded = await record([...written, ...(hasGitFolder ? gitFiles : [])], async () => {
    await plan.write();
  });
  if (!hasGitFolder)
    notes.add('The git folder is outside the workdir, so an undo would take back only the files.');
  if (findHooks(folders, git.config, ['post-checkout']).length > 0) {
    notes.add('The post-checkout hook is never run.');
  }
  return { branch: plan.branch, ...recorded, files: someFiles(notes, written) };
}

const WRITES = { changesRepository: true, seconds: 300 };

async function planSwitch(session: Session, { head }: Status, branch: string): Promise<Plan> {
  const { git } = session;
  const { commit, remote } = await findBranch(session, branch);
  const files = await compareTrees(session, head.head ?? objectId(session, 'tree'), commit);
  const names = files.map(({ name }) => name);
  const unseen = names.filter((name) => !session.shows(name)).length;
  if (unseen > 0) {
    const detail = `differs from ${branch} in files that are filtered or outside the workdir (${unseen}), so the person at the server must switch.`;
    throw refusal(session, 'DENIED_PATH', detail);
  }
  if (names.some((name) => name.endsWith('.gitattributes'))) {
    await git.run(['read-tree', commit], { env: { GIT_INDEX_FILE: `${git.index}.next` } });
    await assertNoFilterProgram(session, names, `${git.index}.next`);
  }
  // Git exits with 0 even if a full disk kept it from writing a file.
  function onWarnings(stderr: string): void {
    if (!/^error: /m.test(stderr)) return;
    const detail = `is now on ${branch}, but git could not write all files. View "status" has them.`;
    throw refusal(session, 'GIT_FAILED', detail);
  }
  async function write(): Promise<void> {
    const target = remote ? ['--create', branch, commit] : ['--', branch];
    const command = ['switch', '--quiet', '--no-guess', '--no-overwrite-ignore', ...target];
    await git.run(command, { ...WRITES, onWarnings });
    if (remote) await setUpstream(session, branch, remote);
  }
  return { branch, files, gitFiles: ['HEAD', 'index', 'reftable'], write };
}

/** A local branch or, as with `git switch`, the only remote branch of that name. */
async function findBranch(
  session: Session,
  name: string,
): Promise<{ commit: string; remote?: string }> {
  const isName = /^[^-~^@][^~^]*$/.test(name) && !name.includes('@{') && name !== 'HEAD';
  const local = isName && (await findCommit(session, `refs/heads/${name}`));
  if (local) return { commit: local };
  const found = [];
  for (const remote of isName ? remotesOf(session.git.config) : []) {
    const commit = await findCommit(session, `refs/remotes/${remote}/${name}`);
    if (commit) found.push({ commit, remote });
  }
  if (found[0] && found.length === 1) return found[0];
  const detail = `has no branch ${JSON.stringify(name)}. Give a name from view "branches" without its remote, or \`paths\` to restore. commit_changes makes a new branch.`;
  throw refusal(session, 'GIT_REF_NOT_FOUND', detail);
}

async function planRestore(
  session: Session,
  { head }: Status,
  ref: string,
  paths: readonly string[],
): Promise<Plan> {
  const { git, folder, shows, pathOf } = session;
  const commit = await requireCommit(session, ref);
  const named = (await listFiles(session, commit)).filter(
    ({ name, mode }) =>
      mode !== SUBMODULE_MODE && paths.some((path) => isWithin(pathOf(name), path)),
  );
  for (const path of paths) {
    assertInRepository(session, path);
    if (named.some(({ name }) => shows(name) && isWithin(pathOf(name), path))) continue;
    const detail = `does not exist in ${ref}. For a file that a commit deleted, give that commit with ~ after it.`;
    throw pathError('PATH_NOT_FOUND', folder, path, detail);
  }
  const onDisk = await readChanges(session, '--no-renames', commit);
  const staged = await readChanges(session, '--no-renames', '--cached', commit);
  const differing = new Set([...onDisk, ...staged].map(({ name }) => name));
  const changed = named.filter(({ name }) => differing.has(name));
  const files = changed.filter(({ name }) => shows(name));
  if (files.length < changed.length) {
    session.notes.add(
      `Files that the workdir's filters hide were not restored: ${changed.length - files.length}.`,
    );
  }
  const blocked = someOf(
    files.map(({ name }) => pathOf(name)).filter((path) => isBlocked(folder, path)),
  );
  if (blocked) {
    const detail = `has a folder in the place of these files, or a file in the place of their folder: ${blocked}. Move that away first.`;
    throw refusal(session, 'GIT_CHECKOUT_CONFLICT', detail);
  }
  const command = [
    'checkout',
    '--quiet',
    '--ignore-skip-worktree-bits',
    '--pathspec-from-file=-',
    '--pathspec-file-nul',
    commit,
  ];
  const input = asRecords(files.map(({ name }) => name));
  // With no path, the same command would detach HEAD.
  const write = async () => input && git.run(command, { ...WRITES, input });
  return { branch: head.branch, files, gitFiles: ['index'], write };
}
