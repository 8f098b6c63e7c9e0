import { stripVTControlCharacters } from 'node:util';
import { setUpstream } from './branches.js';
import { type Configs, remotesOf, settingOf } from './config.js';
import { assertConfined } from './confinement.js';
import { assertDestination } from './destinations.js';
import { refusal } from './errors.js';
import { type HookHost, planHooks, type RunHooks } from './hooks.js';
import { GitExit, toBytes, toText } from './process.js';
import { findCommit, type Session } from './session.js';

export interface PushRequest {
  readonly remote: string;
  readonly no_verify: boolean;
  readonly stateDir: string;
}

interface Pushed {
  readonly branch: string;
  readonly remote: string;
  readonly commit: string;
  readonly outcome: 'created' | 'updated' | 'up_to_date';
  readonly message?: string;
  readonly skipped_hooks?: string[];
}

const PUSH_SECONDS = 300;

/** Pushes the current branch to the one of the same name. */
export async function push(
  session: Session,
  request: PushRequest,
  host: HookHost,
): Promise<Pushed> {
  const { git } = session;
  const branch = toText(await git.run(['branch', '--show-current'])).replace(/\n$/, '');
  const commit = await findCommit(session, 'HEAD');
  if (!branch || !commit) {
    const detail = 'is on no branch that has a commit. commit_changes with `branch` makes one.';
    throw refusal(session, 'INVALID_REQUEST', detail);
  }
  const remote = chooseRemote(session, branch, request.remote);
  await assertDestination(session, request.stateDir, remote);
  const target = { branch, remote, commit };
  const { runners, skipped } = planHooks(session, ['push'], host, request.no_verify);
  if (runners.push) await judgePush(session, target, runners.push);

  return host.withLease(async () => {
    const { flag, message } = await runPush(session, target);
    if (!settingOf(git.config, toBytes(`branch.${branch}.remote`))) {
      await setUpstream(session, branch, remote).catch(() =>
        session.notes.add("The branch's upstream could not be set."),
      );
    }
    const outcome = OUTCOMES[flag] ?? 'up_to_date';
    return { ...target, outcome, ...(message && { message }), ...skipped };
  });
}

type Target = Pick<Pushed, 'branch' | 'remote' | 'commit'>;

/** By the flags of `git push --porcelain`. */
const OUTCOMES: Readonly<Record<string, Pushed['outcome']>> = { '*': 'created', ' ': 'updated' };

/** The hook has no login, so a dry run asks the remote what the hook must be told. */
async function judgePush(session: Session, target: Target, runHooks: RunHooks): Promise<void> {
  const { branch, remote, commit } = target;
  const { flag, theirs } = await runPush(session, target, '--dry-run');
  if (!OUTCOMES[flag]) return;
  const ref = `refs/heads/${branch}`;
  const update = `${ref} ${commit} ${ref} ${theirs ?? '0'.repeat(commit.length)}`;
  const complaint = await runHooks(session.root, { stage: 'push', remote, update });
  if (complaint !== undefined) {
    const detail = `has a hook that did not pass, so nothing was pushed:\n${complaint}`;
    throw refusal(session, 'GIT_HOOK_FAILED', detail);
  }
  await assertConfined(session.folders, []);
}

/** `theirs` is the commit that the remote's branch had, if it moves. */
async function runPush(
  session: Session,
  { branch, remote, commit }: Target,
  ...flags: string[]
): Promise<{ flag: string; theirs: string | undefined; message: string }> {
  const { git } = session;
  const command = ['-c', 'core.abbrev=no', 'push', '--porcelain', '--no-verify', ...flags];
  const args = [...command, '--', remote, `${commit}:refs/heads/${branch}`];
  let message = '';
  const onWarnings = (stderr: string): void => void (message = remoteMessage(git.config, stderr));
  const report = await git
    .run(args, { usesLogins: true, seconds: PUSH_SECONDS, onWarnings })
    .catch((error: unknown) => {
      if (!(error instanceof GitExit)) throw error;
      const [, cause] = CAUSES.find(([pattern]) => pattern.test(error.stdout + error.stderr)) ?? [];
      const said = remoteMessage(git.config, error.stderr);
      const detail = `was not pushed to ${remote}: ${cause ?? UNKNOWN}${said && ` The remote said:\n${said}`}`;
      throw refusal(session, 'GIT_PUSH_FAILED', detail);
    });
  const [, flag = '=', theirs] = /^([* ])\t\S+\t(?:(\w+)\.\.)?/m.exec(report) ?? [];
  return { flag, theirs, message };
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
