import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import type { Environment } from '../contract/environment.js';
import type { UserConfig } from '../git/user-config.js';
import { empty, type Mount, writable } from '../linux/bubblewrap.js';
import { readIfThere, statusAt } from './look.js';
import { STAGE_AT, type Stage } from './stage.js';
import { OTHER_CACHES, TOOL_SETTINGS, withoutCredentials } from './toolchains.js';

/**
 * A home that is new for each task, so that no task can leave a setting for the next. Only its
 * caches last, in the folder `caches`.
 */
export function privateHome(home: string, caches: string, stage: Stage): Mount[] {
  mkdirSync(caches, { recursive: true, mode: 0o700 });
  const links = OTHER_CACHES.map((path): Mount => {
    const name = `home-${path.replaceAll(/\W/g, '')}`;
    if (!statusAt(join(caches, name))) mkdirSync(join(caches, name));
    return { type: 'link', at: join(home, path), to: join(home, '.cache', name) };
  });
  const settings = TOOL_SETTINGS.map((path) => join(home, path))
    .filter((path) => statusAt(path))
    .map((path) => stage.show(path, withoutCredentials(readIfThere(path))));
  return [empty(home), writable(join(home, '.cache'), caches), ...links, ...settings];
}

/** A login shell sets `PATH` anew from /etc/profile, and counts on this file for the rest. */
export const profileFor = ({ PATH = '', BASH_ENV }: Environment): string =>
  `export PATH=${quote([PATH])}\n${BASH_ENV ? `export BASH_ENV=${quote([BASH_ENV])}\n` : ''}`;

const EXCLUDES = 'git-excludes';

/** The user's identity and the like. Git also ignores what `excludeFromGit` is given. */
export function gitConfigFor({ portable, files }: UserConfig, stage: Stage): Buffer {
  stage.append(EXCLUDES, `${readIfThere(files[0] ?? '')}\n`);
  return Buffer.concat([portable, Buffer.from(`[core]\nexcludesfile = ${STAGE_AT}/${EXCLUDES}\n`)]);
}

/** `git add -A` and `git stash -u` would fail on a file that they cannot read. */
export const excludeFromGit = (stage: Stage, name: string): void =>
  stage.append(EXCLUDES, `${name.replaceAll(/[\\*?[\]!# \n]/g, '\\$&')}\n`);
