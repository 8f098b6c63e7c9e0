import { stripVTControlCharacters } from 'node:util';
import type { Folder } from '../settings/settings.js';
import { setUpstream } from './branches.js';
import { type Configs, remotesOf, settingOf } from './config.js';
import { refusal } from './errors.js';
import { findHooks } from './hooks.js';
import { GitExit, toBytes, toText } from './process.js';
import { findCommit, type Session, withTurn } from './session.js';

export interface PushRequest {
  /** Checked and normalised. */
  readonly path: string;
  readonly remote: string;
  readonly no_verify: boolean;
}

interface Pushed {
  readonly branch: string;
  readonly remote: string;
  readonly commit: string;
  readonly outcome: 'created' | 'updated' | 'up_to_date';
  readonly message?: string;
}

/** Pushes the current branch to the one of the same name. The caller holds the lease. */
export const push = (
  folder: Folder,
  request: PushRequest,
  signal: AbortSignal,
): Promise<Pushed & { repository: string; notes?: string[] }> =>
  withTurn(folder, request.path, signal, (session) => pushIn(session, request));

const PUSH_SECONDS = 300;

async function pushIn(session: Session, request: PushRequest): Promise<Pushed> {
  const { git, folders } = session;
  const branch = toText(await git.run(['branch', '--show-current'])).replace(/\n$/, '');
  const commit = await findCommit(session, 'HEAD');
  if (!branch || !commit) {
    const detail = 'is on no branch that has a commit. commit_changes with `branch` makes one.';
    throw refusal(session, 'INVALID_REQUEST', detail);
  }
  const remote = chooseRemote(session, branch, request.remote);
  if (!request.no_verify && findHooks(folders, git.config, ['pre-push']).length > 0) {
    const detail =
      'has a pre-push hook, which is never run. Nothing was pushed. Ask the user to push, or whether to skip it with no_verify.';
    throw refusal(session, 'GIT_HOOK_REQUIRED', detail);
  }

  const command = [
    'push',
    '--porcelain',
    '--no-verify',
    '--',
    remote,
    `${commit}:refs/heads/${branch}`,
  ];
  let message = '';
  const onWarnings = (stderr: string): void => void (message = remoteMessage(git.config, stderr));
  const report = await git
    .run(command, { usesLogins: true, seconds: PUSH_SECONDS, onWarnings })
    .catch((error: unknown) => {
      if (!(error instanceof GitExit)) throw error;
      const [, cause] = CAUSES.find(([pattern]) => pattern.test(error.stdout + error.stderr)) ?? [];
      const said = remoteMessage(git.config, error.stderr);
      const detail = `was not pushed to ${remote}: ${cause ?? UNKNOWN}${said && ` The remote said:\n${said}`}`;
      throw refusal(session, 'GIT_PUSH_FAILED', detail);
    });
  if (!settingOf(git.config, toBytes(`branch.${branch}.remote`))) {
    await setUpstream(session, branch, remote).catch(() =>
      session.notes.add("The branch's upstream could not be set."),
    );
  }
  const outcome = /^\*\t/m.test(report)
    ? 'created'
    : /^ \t/m.test(report)
      ? 'updated'
      : 'up_to_date';
  return { branch, remote, commit, outcome, ...(message && { message }) };
}

/** As `git push` chooses, but only among the remotes that have a name. */
function chooseRemote(session: Session, branch: string, asked: string): string {
  const { config } = session.git;
  const remotes = remotesOf(config);
  const keys = [`branch.${branch}.pushremote`, 'remote.pushdefault', `branch.${branch}.remote`];
  const usual = [
    ...keys.map((key) => toText(settingOf(config, toBytes(key)) ?? '')),
    remotes.length === 1 ? remotes[0] : 'origin',
  ];
  const remote = (asked ? [asked] : usual).find((name) => name && remotes.includes(name));
  if (remote) return remote;
  const detail =
    remotes.length === 0
      ? 'has no remote. The person at the server must add one.'
      : `needs \`remote\` to be one of: ${remotes.join(', ')}.`;
  throw refusal(session, 'INVALID_REQUEST', detail);
}

/** What the other side printed. Git's own lines are left out, since they quote URLs and paths. */
function remoteMessage({ user, repository }: Configs, stderr: string): string {
  const lines = stripVTControlCharacters(stderr).match(/(?<=^remote: ).*/gm) ?? [];
  const secrets = [...user, ...repository].flatMap(([key, value]) =>
    key.endsWith('.extraheader')
      ? value.split(' ').slice(-1)
      : (/:\/\/(?:[^/@:]*:)?([^/@]+)@/.exec(`${key} ${value}`)?.slice(1) ?? []),
  );
  return secrets
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .reduce(
      (text, secret) => text.replaceAll(secret, '***'),
      lines.map((line) => line.trimEnd()).join('\n'),
    )
    .replace(/(?<=:\/\/)[^\s/]*@/g, '')
    .replace(/(?<=[?&]\w*(?:token|key|secret|password)=)[^\s&]+/gi, '***')
    .trim();
}

/** A shorter word before the `@` of a URL is a user's name, such as `git`. */
const MIN_SECRET_LENGTH = 8;

const OWNER_MUST = 'The person at the server must';

const CAUSES: readonly (readonly [output: RegExp, cause: string])[] = [
  [
    /\[rejected\]/,
    `it has commits that this branch lacks, and nothing is forced. ${OWNER_MUST} pull, or you can commit on a new branch.`,
  ],
  [/\[remote rejected\]/, 'it declined the branch.'],
  [
    /transport '.*' not allowed/,
    `only ssh, https, http and git URLs are used, since a folder or a helper would run programs here. ${OWNER_MUST} push.`,
  ],
  [
    /Host key verification failed/,
    `its host key is unknown or has changed. ${OWNER_MUST} connect once by hand.`,
  ],
  [
    /Permission denied|Authentication failed|could not read (Username|Password)|error: 40[13]/,
    `there is no login that it accepts. ${OWNER_MUST} provide one that needs no prompt, in an SSH agent or their global config. The repository's own core.sshCommand and credential.helper are not used.`,
  ],
  [
    /Could not resolve|Connection (refused|timed out)|Failed to connect|Couldn't connect|unreachable/,
    'it could not be reached.',
  ],
  [
    /not found|does not appear to be a git repository/i,
    'it has no such repository for this login.',
  ],
];

const UNKNOWN =
  'git failed. Its message is withheld, since it may hold a credential. `git push` at the server shows it.';
