import { execFileSync } from 'node:child_process';

/** The content of a `.gitconfig`. */
export const IDENTITY = '[user]\nname = Tester\nemail = tester@example.com\n';

/** Runs the real git in `cwd`, with none of this machine's config. */
export const gitIn =
  (cwd: string) =>
  (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Setup', '-c', 'user.email=setup@example.com', ...args], {
      cwd,
      env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' },
      encoding: 'utf8',
      stdio: 'pipe',
    });
