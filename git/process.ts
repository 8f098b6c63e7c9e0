import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, type PathLike, realpathSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Environment } from '../contract/environment.js';
import { ServerFsError, systemCodeOf } from '../contract/errors.js';
import { isInside } from '../leases/is-inside.js';

export interface GitProcess {
  readonly program: string;
  readonly cwd: string;
  readonly env: Environment;
  /** An open file, or what to write to a pipe. */
  readonly stdin?: number | Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  readonly signal?: AbortSignal;
  /** The time limit, which is 30 seconds unless given. */
  readonly seconds?: number;
  readonly onWarnings?: (stderr: string) => void;
}

/** Git ended with an error. `stderr` may quote any file, so it is matched but never shown. */
export class GitExit extends Error {
  readonly exitCode: number | null;
  readonly stderr: string;
  /** What `collect` had read, as a byte string. A merge with conflicts still has a result. */
  stdout = '';

  constructor(exitCode: number | null, stderr: string) {
    super(`git ended with status ${exitCode}`);
    this.exitCode = exitCode;
    this.stderr = stderr;
  }
}

/** The first `git` on the server's PATH, but never one that lies in `workTree`. */
export function findGit(workTree?: string): string {
  const isPlanted = (path: string): boolean =>
    workTree !== undefined && [path, realpathSync(path)].some((one) => isInside(one, workTree));
  const program = (process.env.PATH ?? '/usr/bin:/bin')
    .split(':')
    .filter((directory) => isAbsolute(directory))
    .map((directory) => join(directory, 'git'))
    .find((path) => mayAccess(path, constants.X_OK) && !isPlanted(path));
  if (program) return program;
  throw new ServerFsError(
    'GIT_UNAVAILABLE',
    "git is not on the server's PATH. The person at the server must install it.",
  );
}

export function mayAccess(path: PathLike, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/**
 * Git's output as byte strings, with one character for each byte, since neither names nor content
 * need be UTF-8. The process is gone by the time that the iteration ends.
 */
export async function* streamGit(args: readonly string[], git: GitProcess): AsyncGenerator<string> {
  const { stdin, signal, seconds = TIMEOUT_SECONDS } = git;
  signal?.throwIfAborted();
  const child = spawn(git.program, args, {
    cwd: git.cwd,
    env: { ...DEFAULTS, ...git.env },
    stdio: [typeof stdin === 'object' ? 'pipe' : (stdin ?? 'ignore'), 'pipe', 'pipe'],
    // A signal to the server's process group must not stop git while it holds a lock.
    detached: true,
  });
  await once(child, 'spawn');
  const closed = once(child, 'close');
  // On SIGTERM git removes its lock files. Its group may hold an ssh or a gpg.
  const stop = (): void => {
    const isRunning = child.exitCode === null && child.signalCode === null;
    if (isRunning && child.pid) process.kill(-child.pid, 'SIGTERM');
    // A daemon that git has started, such as ssh's master, may keep this open.
    else child.stderr?.destroy();
  };
  const deadline = AbortSignal.timeout(seconds * 1000);
  for (const each of [deadline, signal]) each?.addEventListener('abort', stop);
  let stderr = '';
  child.stderr?.on('data', (chunk: Buffer) => {
    stderr = (stderr + chunk.toString()).slice(-MAX_STDERR_LENGTH);
  });
  let inputError: unknown;
  if (typeof stdin === 'object' && child.stdin) {
    pipeline(stdin, child.stdin).catch((error: unknown) => {
      // If git stopped reading, its own status says why.
      if (CLOSED_PIPE.includes(systemCodeOf(error) ?? '')) return;
      inputError = error;
      stop();
    });
  }
  try {
    signal?.throwIfAborted();
    yield* (child.stdout?.setEncoding('latin1') ?? []) as AsyncIterable<string>;
    await closed;
    if (inputError) throw inputError;
    if (child.exitCode === 0) return git.onWarnings?.(stderr);
    signal?.throwIfAborted();
    throw deadline.aborted
      ? tooLarge(`took more than ${seconds} seconds`)
      : new GitExit(child.exitCode, stderr);
  } finally {
    for (const each of [deadline, signal]) each?.removeEventListener('abort', stop);
    stop();
    await closed;
  }
}

export async function collect(output: AsyncIterable<string>): Promise<string> {
  let all = '';
  try {
    for await (const chunk of output) {
      all += chunk;
      if (all.length > MAX_OUTPUT_MIB * 2 ** 20)
        throw tooLarge(`printed over ${MAX_OUTPUT_MIB} MiB`);
    }
  } catch (error) {
    if (error instanceof GitExit) error.stdout = all;
    throw error;
  }
  return all;
}

/** The records of output that was asked for with `-z`. */
export const records = (output: string): string[] => output.split('\0').slice(0, -1);

/** The input of a command that is given `-z`. */
export const asRecords = (items: readonly string[]): string =>
  items.map((item) => `${item}\0`).join('');

export const toText = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();

export const toBytes = (text: string): string => Buffer.from(text).toString('latin1');

const TIMEOUT_SECONDS = 30;
const MAX_OUTPUT_MIB = 128;
const MAX_STDERR_LENGTH = 8192;
const CLOSED_PIPE = ['EPIPE', 'ECONNRESET', 'ERR_STREAM_PREMATURE_CLOSE'];

const DEFAULTS = {
  // With nowhere to look, git cannot even start a second git, as it would in a submodule.
  PATH: '/dev/null',
  GIT_EXEC_PATH: '/dev/null',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_NO_LAZY_FETCH: '1',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_OPTIONAL_LOCKS: '0',
  LC_ALL: 'C',
};

const tooLarge = (what: string): ServerFsError =>
  new ServerFsError('GIT_FAILED', `git ${what}, and was stopped. Ask for less at a time.`);
