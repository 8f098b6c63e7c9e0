// Finds a repository's hooks. Nothing here runs one: the Bridge does, as it runs a command.
import { constants, existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { quote } from 'shell-quote';
import type { HookCall } from '../contract/commands.js';
import { isTrue } from '../files/ignore/git-config.js';
import type { GitFolders } from '../files/ignore/git-folders.js';
import { isInside } from '../leases/is-inside.js';
import { type Configs, expandHome, settingOf, valueOf } from './config.js';
import { refusal } from './errors.js';
import { mayAccess, toBytes, toText } from './process.js';
import type { Repository } from './repository.js';
import type { Session } from './session.js';

interface Hook {
  readonly event: string;
  /** To which the event's arguments are added. */
  readonly words: readonly string[];
  /** Its file, if the user's own config chose the folder, which a sandbox must then be lent. */
  readonly usersFile?: string | undefined;
}

/** Has the Bridge run some hooks, and waits for them. Resolves with their output if they fail. */
export type RunHooks = (repository: string, call: HookCall) => Promise<string | undefined>;

/** What a tool lends to the work that hooks can refuse. */
export interface HookHost {
  /** Hooks take the workdir's lease for themselves, so the work holds it only around them. */
  withLease<T>(work: () => Promise<T>): Promise<T>;
  /** Absent if the caller may run no code in this workdir. */
  readonly runHooks: RunHooks | undefined;
}

type Stage = HookCall['stage'];

const EVENTS: Readonly<Record<Stage, readonly string[]>> = {
  commit: ['pre-commit', 'prepare-commit-msg', 'commit-msg'],
  committed: ['post-commit'],
  push: ['pre-push'],
};

/** Git calls these from inside the steps of a commit, where the runner starts no program. */
const NEVER_RUN = ['post-index-change', 'reference-transaction'];

export interface HookPlan {
  /** The runner, for each stage that has a hook to run. */
  readonly runners: Partial<Record<Stage, RunHooks>>;
  /** For the reply. */
  readonly skipped: { skipped_hooks?: string[] };
}

/** Refuses work that would skip a hook of its `stages` unasked. */
export function planHooks(
  session: Session,
  stages: readonly Stage[],
  { runHooks }: HookHost,
  noVerify: boolean,
): HookPlan {
  const due = stages.flatMap((stage) => EVENTS[stage]);
  const events = [...due, ...(stages.includes('commit') ? NEVER_RUN : [])].filter(
    (event) => findHooks(session.folders, session.git.config, [event]).length > 0,
  );
  if (events.length === 0) return { runners: {}, skipped: {} };
  if (noVerify) return { runners: {}, skipped: { skipped_hooks: events } };
  const canRun = runHooks !== undefined && canRunHooks(session);
  const unrun = events.filter((event) => !canRun || NEVER_RUN.includes(event));
  if (unrun.length > 0) {
    const cause = runHooks
      ? 'they cannot run in a sandbox here'
      : 'you may run no code in this workdir';
    const detail = `has hooks (${unrun.join(', ')}), and ${cause}. Nothing was done. Ask the user to do it, or whether to skip them with no_verify.`;
    throw refusal(session, 'GIT_HOOK_REQUIRED', detail);
  }
  const hooked = stages.filter((stage) => EVENTS[stage].some((event) => events.includes(event)));
  return { runners: Object.fromEntries(hooked.map((stage) => [stage, runHooks])), skipped: {} };
}

/** The hooks that git would run at `events`, in its order. */
export function findHooks(folders: GitFolders, config: Configs, events: readonly string[]): Hook[] {
  const hooksPath = settingOf(config, 'core.hookspath');
  const directory = hooksPath
    ? resolve(folders.workTree, toText(expandHome(hooksPath)))
    : join(folders.commonDir, 'hooks');
  const isUsers = Boolean(hooksPath) && !valueOf(config.repository, 'core.hookspath');
  return events.flatMap((event): Hook[] => {
    const file = join(directory, event);
    // Husky has a stub for every event, which only runs the script of its name one folder up.
    const isStub = directory.endsWith('/.husky/_') && !existsSync(join(directory, '..', event));
    const inFolder = mayAccess(file, constants.X_OK) && !isStub;
    return [
      ...commandsFor(config, event).map((line) => ({
        event,
        words: ['sh', '-c', `${line} "$@"`, event],
      })),
      ...(inFolder ? [{ event, words: [file], usersFile: isUsers ? file : undefined }] : []),
    ];
  });
}

function commandsFor(config: Configs, event: string): string[] {
  const names = [...config.user, ...config.repository].flatMap(
    ([key, value]) => (value === event && /^(hook\..+)\.event$/.exec(key)?.[1]) || [],
  );
  return [...new Set(names)]
    .filter((name) => isTrue(settingOf(config, `${name}.enabled`) ?? 'true'))
    .map((name) => toText(settingOf(config, `${name}.command`) ?? 'false'));
}

/** A sandbox has a git folder only if it is in the workdir, or is that of the whole workdir. */
export const canRunHooks = ({ prefix, root, folder, folders }: Repository): boolean =>
  !prefix && (root === '' || isInside(folders.commonDir, folder.root));

/** Where hooks find the commit that they are to judge. The history passes over a `.lock` file. */
export const draftFiles = (
  { gitDir }: GitFolders,
  id: string,
): { index: string; message: string } => ({
  index: join(gitDir, `serverfs-index-${id}.lock`),
  message: join(gitDir, 'COMMIT_EDITMSG'),
});

/**
 * A shell script that calls a stage's hooks as git would, and stops at the first that fails.
 * `lent` are the hooks that lie among the user's own files.
 */
export function scriptFor(
  folders: GitFolders,
  config: Configs,
  call: HookCall,
): { script: string; lent: string[] } {
  const hooks = findHooks(folders, config, EVENTS[call.stage]);
  function commandOf({ event, words }: Hook): string {
    if (call.stage === 'committed') return quote(words);
    if (call.stage === 'push') {
      // The user's `insteadOf` can add a login, so the URL is given as the repository has it.
      const [pushUrl, url] = ['pushurl', 'url'].map((key) =>
        valueOf(config.repository, toBytes(`remote.${call.remote}.${key}`)),
      );
      const args = [call.remote, toText(pushUrl ?? url ?? '')];
      return `${quote(['printf', '%s\\n', call.update])} | ${quote([...words, ...args])}`;
    }
    const { index, message } = draftFiles(folders, call.draft_id);
    const args = { 'prepare-commit-msg': [message, 'message'], 'commit-msg': [message] }[event];
    return `GIT_INDEX_FILE=${quote([index])} ${quote([...words, ...(args ?? [])])}`;
  }
  const lines = hooks.map(
    (hook) =>
      `${commandOf(hook)} || { status=$?; echo "The ${hook.event} hook failed."; exit $status; }`,
  );
  return {
    script: ['export GIT_EDITOR=:', ...lines].join('\n'),
    lent: hooks.flatMap(({ usersFile }) => usersFile ?? []),
  };
}
