import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type IgnoreOptions, IgnoreRules } from '../../../files/ignore/rules.js';
import { scratch } from '../../support/scratch.js';

/** A user with a home of their own, who can ask both git and our rules what is not ignored. */
export function gitUser(homeFiles: Record<string, string> = {}) {
  const home = scratch(homeFiles);
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const git = (cwd: string, ...args: string[]) =>
    execFileSync('git', [...identity, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe' });

  const keptByGit = (directory: string) =>
    git(directory, 'ls-files', '-z', '--cached', '--others', '--exclude-standard')
      .split('\0')
      .filter(Boolean)
      .sort();

  const kept = (directory: string, options: IgnoreOptions = {}) =>
    walk(directory, IgnoreRules.at(directory, { env, ...options })).sort();

  return { home, env, git, keptByGit, kept };
}

function walk(directory: string, rules: IgnoreRules): string[] {
  return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
    if (entry.name === '.git' || rules.ignores(entry.name, entry.isDirectory())) return [];
    if (!entry.isDirectory()) return [entry.name];
    const path = join(directory, entry.name);
    const below = walk(path, rules.enter(entry.name, readdirSync(path)));
    return below.map((name) => `${entry.name}/${name}`);
  });
}
