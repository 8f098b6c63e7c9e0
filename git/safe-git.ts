import { constants, createWriteStream, existsSync, statSync } from 'node:fs';
import { mkdir, open, rm, symlink, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Environment } from '../contract/environment.js';
import { type ByteString, toBuffer } from '../files/ignore/bytes.js';
import type { GitFolders } from '../files/ignore/git-folders.js';
import { MAX_INDEX_BYTES } from '../files/ignore/tracked-paths.js';
import { type Config, formatConfig, parseConfig, safeConfig } from './config.js';
import { assertConfined, HAS_LINKS, NotConfined } from './confinement.js';
import { collect, findGit, type GitProcess, streamGit } from './process.js';
import { makeTempFolder } from './temp-folder.js';

export interface RunOptions extends Pick<GitProcess, 'onWarnings' | 'seconds'> {
  readonly input?: ByteString | Uint8Array | AsyncIterable<Uint8Array>;
  /** More variables, such as `GIT_INDEX_FILE`. */
  readonly env?: Environment;
}

export interface SafeGitOptions {
  readonly signal?: AbortSignal;
  /**
   * The object folders that the repository may borrow from. Other alternates, and links in its git
   * folder, are refused with `NotConfined`. Pass `'any'` only if nothing that git reads is shown.
   */
  readonly lenders?: readonly string[] | 'any';
  /**
   * Lets git start a second git, as `git merge` does. Only for a work tree that nobody else can
   * write in, since git would obey the config of a submodule there.
   */
  readonly startsGit?: boolean;
}

export interface SafeGit {
  /** The real settings, for a caller that must say what was passed over. */
  readonly config: { readonly user: Config; readonly repository: Config };
  /**
   * Resolves with git's output, or rejects with `GitExit`. Git gets a copy of the index. With
   * `changesRepository` it gets the real one, and finishes even if the caller gives up.
   */
  run(
    args: readonly string[],
    options?: RunOptions & { readonly changesRepository?: boolean },
  ): Promise<ByteString>;
  stream(args: readonly string[], options?: RunOptions): AsyncIterable<ByteString>;
}

/** Runs git in no repository and with no config, for a command such as `merge-file`. */
export async function runGit(
  args: readonly string[],
  { input, env, ...options }: RunOptions & Pick<GitProcess, 'signal'> = {},
): Promise<ByteString> {
  // Git looks for no repository if it is told of one, and /dev is none.
  const sealed = { GIT_DIR: '/dev', GIT_CONFIG_NOSYSTEM: '1', ...env };
  const git = { ...options, program: findGit(), cwd: '/', env: sealed, stdin: toChunks(input) };
  return collect(streamGit(args, git));
}

/** Makes an empty repository in the folder `workTree`. `flags` are those of `git init`. */
export async function initRepository(workTree: string, ...flags: string[]): Promise<GitFolders> {
  const gitDir = join(workTree, '.git');
  await runGit(['init', '--quiet', '--template=', ...flags], { env: { GIT_DIR: gitDir } });
  return { workTree, gitDir, commonDir: gitDir };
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
  { signal, lenders = [], startsGit }: SafeGitOptions,
  use: (git: SafeGit) => Promise<T>,
): Promise<T> {
  const program = findGit(folders.workTree);
  if (lenders !== 'any') await assertConfined(folders, lenders);
  const temp = await makeTempFolder();
  try {
    const env = { GIT_DIR: folders.gitDir, GIT_COMMON_DIR: temp, GIT_WORK_TREE: folders.workTree };
    const base = { program, cwd: folders.workTree, env, signal };
    await linkData(folders.commonDir, temp);
    const config = await writeConfig(base, folders, temp);

    if (startsGit) await symlink(program, join(temp, 'git'));
    const programs = startsGit ? { GIT_EXEC_PATH: temp } : {};
    const sealed = { ...env, ...inherit(IDENTITY), ...programs, GIT_CONFIG_NOSYSTEM: '1' };
    const index = join(temp, 'index');
    let indexCopied: Promise<void> | undefined;
    let inputs = 0;

    async function* stream(args: readonly string[], { input, ...options }: RunOptions = {}) {
      await (indexCopied ??= copyIndex(join(folders.gitDir, 'index'), index));
      const onCopy = { ...sealed, GIT_INDEX_FILE: index, ...options.env };
      yield* streamGit(args, { ...base, ...options, env: onCopy, stdin: toChunks(input) });
    }

    async function change(args: readonly string[], { input, ...options }: RunOptions) {
      // A pipe would end early if this process died, and git would act on half of its input.
      const path = join(temp, `input-${inputs++}`);
      await writeFile(path, toChunks(input) ?? '');
      const file = await open(path);
      const git = { ...base, ...options, env: { ...sealed, ...options.env }, signal: undefined };
      return collect(streamGit(args, { ...git, stdin: file.fd })).finally(() => file.close());
    }

    return await use({
      config,
      stream,
      run: (args, { changesRepository, ...options } = {}) =>
        changesRepository ? change(args, options) : collect(stream(args, options)),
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

/** The variables by which git finds the user's and the system's config. */
export const userVariables = (): Environment => ({
  GIT_CONFIG_NOSYSTEM: '0',
  ...inherit(USER_CONFIG),
});

function toChunks(
  input: RunOptions['input'],
): Uint8Array[] | AsyncIterable<Uint8Array> | undefined {
  if (typeof input === 'string') return [toBuffer(input)];
  return input instanceof Uint8Array ? [input] : input;
}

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
    if (!statSync(file).isFile()) throw new NotConfined(HAS_LINKS);
    repository.push(...(await list(git.env, '--no-includes', '--file', file)));
  }
  // The user's config may depend on the repository's path, branch and remotes.
  await write([], repository);
  const all = await list({ ...git.env, ...userVariables() });
  const user = all.slice(0, -safeConfig([], repository).length);
  await write(user, repository);
  return { user, repository };
}

async function copyIndex(original: string, copy: string): Promise<void> {
  if (!existsSync(original)) return;
  // Opening a FIFO would otherwise wait for ever, and no time limit could end that.
  const file = await open(original, constants.O_NONBLOCK);
  try {
    const status = await file.stat();
    if (!status.isFile()) throw new NotConfined(HAS_LINKS);
    const content = file.createReadStream({ end: MAX_INDEX_BYTES, highWaterMark: 2 ** 20 });
    await pipeline(content, createWriteStream(copy));
    // Git trusts the times of files that are older than the index, so the copy must not look newer.
    const seconds = Math.floor(status.mtimeMs / 1000);
    await utimes(copy, seconds, seconds);
  } finally {
    await file.close();
  }
}
