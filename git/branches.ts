import { join } from 'node:path';
import { refusal } from './errors.js';
import { GitExit, toText } from './process.js';
import { runGit } from './safe-git.js';
import { findCommit, type Session } from './session.js';
import type { Head } from './status.js';

export type Branch = {
  readonly name: string;
  readonly commit: string;
  readonly date: string;
  readonly current?: true;
  /** It is a remote's branch, as last fetched. */
  readonly remote?: true;
  /** With how far apart the two are, as in `origin/main [ahead 1]`. */
  readonly upstream?: string;
};

/** The local branches and then the remotes', the latest first. */
export async function listBranches({ git }: Session): Promise<Branch[]> {
  const fields =
    'refname symref objectname committerdate:iso-strict HEAD upstream:short upstream:track';
  const format = fields
    .split(' ')
    .map((field) => `%(${field})`)
    .join('%00');
  const command = ['for-each-ref', '--sort=-committerdate', `--format=${format}`];
  const lines = toText(await git.run([...command, 'refs/heads', 'refs/remotes'])).split('\n');
  const branches = lines.flatMap((line): Branch[] => {
    const [ref = '', symref, commit, date = '', mark, ...upstream] = line.split('\0');
    if (!commit || symref) return [];
    return [
      {
        name: ref.replace(/^refs\/\w+\//, ''),
        commit,
        date,
        current: mark === '*' || undefined,
        remote: ref.startsWith('refs/remotes/') || undefined,
        upstream: upstream.join(' ').trim() || undefined,
      },
    ];
  });
  return [...branches.filter(({ remote }) => !remote), ...branches.filter(({ remote }) => remote)];
}

/** Refuses a name that git would not give to a new branch. */
export async function assertNewBranch(session: Session, name: string): Promise<void> {
  const checked = await session.git
    .run(['check-ref-format', '--branch', name])
    .catch((error: unknown) => {
      if (error instanceof GitExit) return '';
      throw error;
    });
  const quoted = JSON.stringify(name);
  if (toText(checked) !== `${name}\n` || name === '@') {
    throw refusal(session, 'INVALID_REQUEST', `cannot have a branch named ${quoted}.`);
  }
  if (await findCommit(session, `refs/heads/${name}`)) {
    const detail = `has a branch ${quoted} already. Choose another name, or switch to it with checkout_git.`;
    throw refusal(session, 'INVALID_REQUEST', detail);
  }
}

/** Runs `work` on a new branch at HEAD. If that fails, HEAD goes back and the branch is removed. */
export async function onNewBranch<T>(
  session: Session,
  { branch, head }: Head,
  name: string,
  work: () => Promise<T>,
): Promise<T> {
  const change = (...args: string[]) => session.git.run(args, { changesRepository: true });
  const [ref, old] = [`refs/heads/${name}`, branch ?? head];
  if (head) await change('update-ref', '-m', 'branch: Created from HEAD', ref, head, '');
  try {
    await change('symbolic-ref', '-m', `checkout: moving from ${old} to ${name}`, 'HEAD', ref);
    return await work();
  } catch (error) {
    const reason = ['-m', `checkout: moving from ${name} to ${old}`];
    if (branch) await change('symbolic-ref', ...reason, 'HEAD', `refs/heads/${branch}`);
    else await change('update-ref', ...reason, '--no-deref', 'HEAD', `${head}`);
    if (head) await change('update-ref', '-d', ref, head);
    throw error;
  }
}

/** Makes a branch follow the one of the same name on `remote`, in the repository's real config. */
export async function setUpstream(
  { folders }: Session,
  branch: string,
  remote: string,
): Promise<void> {
  const command = ['config', '--file', join(folders.commonDir, 'config')];
  await runGit([...command, `branch.${branch}.remote`, remote]);
  await runGit([...command, `branch.${branch}.merge`, `refs/heads/${branch}`]);
}
