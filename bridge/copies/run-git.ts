import { execa } from 'execa';

export interface GitResult {
  /** Absent if git could not be started. */
  readonly exitCode?: number | undefined;
  readonly stdout: Uint8Array;
}

/** Runs git with no config of the user's or the system's, and in no repository that it would find. */
export const runGit = (
  args: readonly string[],
  options: { readonly signal?: AbortSignal | undefined; readonly input?: Uint8Array } = {},
): Promise<GitResult> =>
  execa('git', ['-c', 'core.fsmonitor=false', '-c', 'core.hooksPath=/dev/null', ...args], {
    cwd: '/',
    extendEnv: false,
    env: {
      PATH: process.env.PATH,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_NO_LAZY_FETCH: '1',
    },
    encoding: 'buffer',
    stripFinalNewline: false,
    reject: false,
    input: options.input ?? new Uint8Array(),
    ...(options.signal && { cancelSignal: options.signal }),
  });
