// Finds a repository's hooks. Nothing here runs one: the Bridge does, as it runs a command.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { quote } from 'shell-quote';
import type { HookStage } from '../contract/commands.js';
import { isTrue } from '../files/ignore/git-config.js';
import type { GitFolders } from '../files/ignore/git-folders.js';
import { isInside } from '../leases/is-inside.js';
import { type Configs, expandHome, settingOf, valueOf } from './config.js';
import { isExecutable, toText } from './process.js';
import type { Repository } from './repository.js';

export interface Hook {
  readonly event: string;
  /** To which the event's arguments are added. */
  readonly words: readonly string[];
  /** Its file, if the user's own config chose the folder, which a sandbox must then be lent. */
  readonly usersFile?: string | undefined;
}

export const STAGES: Readonly<Record<HookStage, readonly string[]>> = {
  before: ['pre-commit', 'prepare-commit-msg', 'commit-msg'],
  after: ['post-commit'],
};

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
    const inFolder = isExecutable(file) && !isStub;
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

export const eventsOf = (hooks: readonly Hook[]): string[] => [
  ...new Set(hooks.map(({ event }) => event)),
];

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

/** A shell script that calls `hooks` as `git commit` would, and stops at the first that fails. */
export function scriptFor(folders: GitFolders, hooks: readonly Hook[], draftId?: string): string {
  const { index, message } = draftFiles(folders, draftId ?? '');
  const args: Record<string, string[]> = {
    'prepare-commit-msg': [message, 'message'],
    'commit-msg': [message],
  };
  return [
    `export GIT_EDITOR=: ${draftId ? `GIT_INDEX_FILE=${quote([index])}` : ''}`,
    ...hooks.map(
      ({ event, words }) =>
        `${quote([...words, ...(args[event] ?? [])])} || { status=$?; echo "The ${event} hook failed."; exit $status; }`,
    ),
  ].join('\n');
}
