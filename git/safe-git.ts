import { existsSync } from 'node:fs';
import { copyFile, mkdir, open, rm, stat, symlink, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../contract/environment.js';
import { type Config, formatConfig, parseConfig, safeConfig } from './config.js';
import { collect, findGit, type GitProcess, streamGit } from './process.js';
import { makeTempFolder } from './temp-folder.js';

/** Absolute paths. The two git folders differ only in a linked work tree. */
export interface GitFolders {
  readonly workTree: string;
  readonly gitDir: string;
  readonly commonDir: string;
}

export interface RunOptions extends Pick<GitProcess, 'onWarnings'> {
  /** A byte string. */
  readonly input?: string;
  /** Uses the user's own index instead of a copy, and finishes even if the caller gives up. */
  readonly changesRepository?: boolean;
}

export interface SafeGit {
  /** The real settings, for a caller that must say what was passed over. */
  readonly config: { readonly user: Config; readonly repository: Config };
  /** Resolves with a byte string, or rejects with `GitExit`. */
  run(args: readonly string[], options?: RunOptions): Promise<string>;
  stream(args: readonly string[]): AsyncIterable<string>;
}

/**
 * Runs git on a repository's data, with none of the programs that any config names.
 *
 * Git takes its config and hooks from `GIT_COMMON_DIR`. Here that is a temporary folder with links
 * to the objects and refs, and a config that holds only the settings listed in `config.ts`. So a
 * setting that a later git adds is off too. A submodule has a config of its own, which is why git
 * cannot start a second git: pass `--ignore-submodules` to the commands that would try.
 */
export async function withSafeGit<T>(
  folders: GitFolders,
  signal: AbortSignal,
  use: (git: SafeGit) => Promise<T>,
): Promise<T> {
  const program = findGit(folders.workTree);
  const temp = await makeTempFolder();
  try {
    const env = { GIT_DIR: folders.gitDir, GIT_COMMON_DIR: temp, GIT_WORK_TREE: folders.workTree };
    const base = { program, cwd: folders.workTree, env, signal };
    await linkData(folders.commonDir, temp);
    const config = await writeConfig(base, folders, temp);
    await copyIndex(join(folders.gitDir, 'index'), join(temp, 'index'));

    const sealed = { ...env, ...inherit(IDENTITY), GIT_CONFIG_NOSYSTEM: '1' };
    const onCopy = { ...base, env: { ...sealed, GIT_INDEX_FILE: join(temp, 'index') } };
    const onOriginal = { ...base, env: sealed, signal: undefined };
    let inputs = 0;
    return await use({
      config,
      stream: (args) => streamGit(args, onCopy),
      async run(args, { input, changesRepository, onWarnings } = {}) {
        const git = { ...(changesRepository ? onOriginal : onCopy), onWarnings };
        if (input === undefined) return collect(streamGit(args, git));
        const path = join(temp, `input-${inputs++}`);
        await writeFile(path, input, 'latin1');
        const file = await open(path);
        return collect(streamGit(args, { ...git, stdin: file.fd })).finally(() => file.close());
      },
    });
  } finally {
    await rm(temp, { recursive: true, force: true });
  }
}

const DATA = [
  'objects',
  'refs',
  'packed-refs',
  'reftable',
  'logs',
  'shallow',
  'info/exclude',
  'info/attributes',
];

const IDENTITY = /^(GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)|TZ)$/;
const USER_CONFIG = /^(HOME|XDG_CONFIG_HOME|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/;

const inherit = (names: RegExp): Environment =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => names.test(name)));

async function linkData(commonDir: string, temp: string): Promise<void> {
  await mkdir(join(temp, 'info'));
  await Promise.all(DATA.map((name) => symlink(join(commonDir, name), join(temp, name))));
}

async function writeConfig(
  git: GitProcess,
  { gitDir, commonDir }: GitFolders,
  temp: string,
): Promise<SafeGit['config']> {
  const list = async (env: Environment, ...args: string[]): Promise<Config> =>
    parseConfig(await collect(streamGit(['config', '--list', '-z', ...args], { ...git, env })));
  const write = (user: Config, repository: Config): Promise<void> =>
    writeFile(join(temp, 'config'), formatConfig(safeConfig(user, repository)), 'latin1');

  const files = [join(commonDir, 'config'), join(gitDir, 'config.worktree')];
  const repository: Config[number][] = [];
  for (const file of files.filter((path) => existsSync(path))) {
    repository.push(...(await list(git.env, '--no-includes', '--file', file)));
  }
  // The user's config may depend on the repository's path, branch and remotes.
  await write([], repository);
  const all = await list({ ...git.env, ...inherit(USER_CONFIG) });
  const user = all.slice(0, -safeConfig([], repository).length);
  await write(user, repository);
  return { user, repository };
}

async function copyIndex(original: string, copy: string): Promise<void> {
  if (!existsSync(original)) return;
  // Git trusts the times of files that are older than the index, so the copy must not look newer.
  const seconds = Math.floor((await stat(original)).mtimeMs / 1000);
  await copyFile(original, copy);
  await utimes(copy, seconds, seconds);
}
