import {
  constants,
  createWriteStream,
  existsSync,
  mkdirSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { open, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Environment } from '../contract/environment.js';
import { type ByteString, toBuffer } from '../files/ignore/bytes.js';
import type { GitFolders } from '../files/ignore/git-folders.js';
import { MAX_INDEX_BYTES } from '../files/ignore/tracked-paths.js';
import { type Configs, formatConfig, loginConfig, parseConfig, safeConfig } from './config.js';
import { assertConfined, HAS_LINKS, NotConfined } from './confinement.js';
import { collect, findGit, GitExit, type GitProcess, streamGit } from './process.js';
import { makeTempFolder } from './temp-folder.js';

export interface RunOptions extends Pick<GitProcess, 'onWarnings' | 'seconds'> {
  readonly input?: ByteString | Uint8Array | AsyncIterable<Uint8Array>;
  /** More variables, such as `GIT_INDEX_FILE`. */
  readonly env?: Environment;
}

export interface SessionRunOptions extends RunOptions {
  /** Git gets the real index, and finishes even if the caller gives up. */
  readonly changesRepository?: boolean;
  /** Git may start the programs by which the user signs and logs in. None can ask anything. */
  readonly usesLogins?: boolean;
}

export interface SafeGitOptions {
  readonly signal?: AbortSignal;
  /**
   * The object folders that the repository may borrow from. Other alternates, and links in its git
   * folder, are refused with `NotConfined`. Pass `'any'` only if nothing that git reads is shown.
   */
  readonly lenders?: readonly string[] | 'any';
}

export interface SafeGit {
  /** The real settings, with includes resolved. */
  readonly config: Configs;
  /** Git's copy of the index, which is made at the first command. */
  readonly index: string;
  /** Resolves with git's output, or rejects with `GitExit`. */
  run(args: readonly string[], options?: SessionRunOptions): Promise<ByteString>;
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

/** The settings as the user's git would have them in a repository, or outside any. */
export async function readConfig(
  folders: GitFolders | undefined,
  signal?: AbortSignal,
): Promise<Configs> {
  const files = folders
    ? [join(folders.commonDir, 'config'), join(folders.gitDir, 'config.worktree')]
    : [];
  if (files.some((file) => existsSync(file) && !statSync(file).isFile())) {
    throw new NotConfined(HAS_LINKS);
  }
  const env = {
    ...inherit(USER_CONFIG),
    GIT_DIR: folders?.gitDir ?? '/dev',
    GIT_WORK_TREE: folders?.workTree,
  };
  // Git only warns of a repository that is too new for it, and lists none of its settings.
  function onWarnings(stderr: string): void {
    if (stderr.includes('ignoring git dir')) throw new GitExit(128, stderr);
  }
  const git = { program: findGit(folders?.workTree), cwd: '/', env, signal, onWarnings };
  return parseConfig(await collect(streamGit(['config', '--list', '--show-scope', '-z'], git)));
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
  { signal, lenders = [] }: SafeGitOptions,
  use: (git: SafeGit) => Promise<T>,
): Promise<T> {
  const program = findGit(folders.workTree);
  if (lenders !== 'any') await assertConfined(folders, lenders);
  const config = await readConfig(folders, signal);
  const temp = await makeTempFolder();
  try {
    const env = { GIT_DIR: folders.gitDir, GIT_COMMON_DIR: temp, GIT_WORK_TREE: folders.workTree };
    const base = { program, cwd: folders.workTree, env, signal };
    // The folder is in memory, where each of these calls is quicker than a turn of the event loop.
    mkdirSync(join(temp, 'info'));
    for (const name of DATA) symlinkSync(join(folders.commonDir, name), join(temp, name));
    writeFileSync(join(temp, 'config'), formatConfig(safeConfig(config)), 'latin1');
    const sealed = { ...env, ...inherit(IDENTITY), GIT_CONFIG_NOSYSTEM: '1' };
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

    function withLogins(options: RunOptions): RunOptions {
      const GIT_CONFIG_GLOBAL = join(temp, 'logins');
      writeFileSync(GIT_CONFIG_GLOBAL, formatConfig(loginConfig(config)), 'latin1');
      return { ...options, env: { ...inherit(OF_LOGINS), ...NO_PROMPTS, GIT_CONFIG_GLOBAL } };
    }

    return await use({
      config,
      index,
      stream,
      run(args, { changesRepository, usesLogins, ...given } = {}) {
        const options = usesLogins ? withLogins(given) : given;
        return changesRepository ? change(args, options) : collect(stream(args, options));
      },
    });
  } finally {
    rmSync(temp, { recursive: true, force: true });
  }
}

const DATA = [
  'objects',
  'refs',
  'packed-refs',
  'reftable',
  'logs',
  'shallow',
  // By these two, git knows the branches that other work trees have checked out.
  'HEAD',
  'worktrees',
  'info/exclude',
  'info/attributes',
];

const IDENTITY = /^(GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)|TZ)$/;
const USER_CONFIG = /^(HOME|XDG_CONFIG_HOME|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/;

/** All but the server's own variables, those that steer git, and those that lead to a prompt. */
const OF_LOGINS =
  /^(?!SERVERFS_|CONTROL_PLANE_|GIT_(?!SSH|SSL_)|(WAYLAND_)?DISPLAY$|GPG_TTY$|SSH_ASKPASS|LC_ALL$)/;

const NO_PROMPTS = {
  GIT_EXEC_PATH: undefined,
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
  // A remote that is a folder would run that folder's hooks, and other protocols name a program.
  GIT_ALLOW_PROTOCOL: 'ssh:https:http:git',
};

const inherit = (names: RegExp): Environment =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => names.test(name)));

function toChunks(
  input: RunOptions['input'],
): Uint8Array[] | AsyncIterable<Uint8Array> | undefined {
  if (typeof input === 'string') return [toBuffer(input)];
  return input instanceof Uint8Array ? [input] : input;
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
