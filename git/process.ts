import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { Environment } from '../contract/environment.js';
import { ServerFsError } from '../contract/errors.js';

export interface GitProcess {
  readonly program: string;
  readonly cwd: string;
  readonly env: Environment;
  /** An open file. A pipe would end early if this process died, and git would act on half of it. */
  readonly stdin?: number;
  readonly signal?: AbortSignal;
  readonly onWarnings?: (stderr: string) => void;
}

/** Git ended with an error. `stderr` may quote any file, so it is matched but never shown. */
export class GitExit extends Error {
  readonly exitCode: number | null;
  readonly stderr: string;

  constructor(exitCode: number | null, stderr: string) {
    super(`git ended with status ${exitCode}`);
    this.exitCode = exitCode;
    this.stderr = stderr;
  }
}

/** The first `git` on the server's PATH, but never one that lies in `workTree`. */
export function findGit(workTree: string): string {
  const program = (process.env.PATH ?? '/usr/bin:/bin')
    .split(':')
    .filter((directory) => isAbsolute(directory))
    .map((directory) => join(directory, 'git'))
    .find((path) => !path.startsWith(`${workTree}/`) && isExecutable(path));
  if (program) return program;
  throw new ServerFsError(
    'GIT_UNAVAILABLE',
    "git is not on the server's PATH. The person at the server must install it.",
  );
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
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
  git.signal?.throwIfAborted();
  const child = spawn(git.program, args, {
    cwd: git.cwd,
    env: { ...git.env, ...ALWAYS },
    stdio: [git.stdin ?? 'ignore', 'pipe', 'pipe'],
    // A signal to the server's process group must not stop git while it holds a lock.
    detached: true,
  });
  await once(child, 'spawn');
  const closed = once(child, 'close');
  // On SIGTERM git removes its lock files.
  const stop = (): void => void child.kill('SIGTERM');
  const deadline = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  for (const signal of [deadline, git.signal]) signal?.addEventListener('abort', stop);
  let stderr = '';
  child.stderr?.on('data', (chunk: Buffer) => {
    stderr = (stderr + chunk.toString()).slice(-MAX_STDERR_LENGTH);
  });
  try {
    yield* (child.stdout?.setEncoding('latin1') ?? []) as AsyncIterable<string>;
    await closed;
    if (child.exitCode === 0) return git.onWarnings?.(stderr);
    git.signal?.throwIfAborted();
    throw deadline.aborted
      ? tooLarge(`took more than ${TIMEOUT_SECONDS} seconds`)
      : new GitExit(child.exitCode, stderr);
  } finally {
    for (const signal of [deadline, git.signal]) signal?.removeEventListener('abort', stop);
    stop();
    await closed;
  }
}

export async function collect(output: AsyncIterable<string>): Promise<string> {
  let all = '';
  for await (const chunk of output) {
    all += chunk;
    if (all.length > MAX_OUTPUT_MIB * 2 ** 20) throw tooLarge(`printed over ${MAX_OUTPUT_MIB} MiB`);
  }
  return all;
}

/** The records of output that was asked for with `-z`. */
export const records = (output: string): string[] => output.split('\0').slice(0, -1);

export const toText = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();

export const toBytes = (text: string): string => Buffer.from(text).toString('latin1');

const TIMEOUT_SECONDS = 30;
const MAX_OUTPUT_MIB = 128;
const MAX_STDERR_LENGTH = 8192;

const ALWAYS = {
  // With nowhere to look, git cannot even start a second git, as it would in a submodule.
  PATH: '/dev/null',
  GIT_EXEC_PATH: '/dev/null',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_OPTIONAL_LOCKS: '0',
  LC_ALL: 'C',
};

const tooLarge = (what: string): ServerFsError =>
  new ServerFsError('GIT_FAILED', `git ${what}, and was stopped. Ask for less at a time.`);
