import { mkdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import type { Environment } from '../contract/environment.js';
import type { UserConfig } from '../git/user-config.js';
import { type Mount, writable } from '../linux/bubblewrap.js';
import { pathBytes } from '../linux/names.js';
import type { Lender } from './lend.js';
import { readIfThere, statusAt } from './look.js';
import { STAGE_AT, type Stage } from './stage.js';
import { OTHER_CACHES, TOOL_SETTINGS, withoutCredentials } from './toolchains.js';

/**
 * The caches of a home that is otherwise new for each task, so that no task can leave a setting for
 * the next. They last in the folder `caches`. The user's links stay, as from ~/.cargo to another disk.
 */
export function cachesAndSettings(lender: Lender, caches: string, stage: Stage): Mount[] {
  const { home } = lender;
  const inFolder = (folder: string, mountIn: (real: string) => Mount): Mount[] => {
    const found = lender.resolve(join(home, folder));
    return found ? [...found.links, mountIn(found.real)] : [];
  };
  mkdirSync(caches, { recursive: true, mode: 0o700 });
  const links = OTHER_CACHES.flatMap((path) => {
    const name = `home-${path.replaceAll(/\W/g, '')}`;
    if (!statusAt(join(caches, name))) mkdirSync(join(caches, name));
    const to = join(home, '.cache', name);
    return inFolder(dirname(path), (real) => ({
      type: 'link',
      at: join(real, basename(path)),
      to,
    }));
  });
  const settings = TOOL_SETTINGS.filter((path) => statusAt(join(home, path))).flatMap((path) => {
    const content = withoutCredentials(readIfThere(join(home, path)));
    return inFolder(dirname(path), (real) => stage.show(join(real, basename(path)), content));
  });
  return [...inFolder('.cache', (real) => writable(real, caches)), ...links, ...settings];
}

/** A login shell sets `PATH` anew from /etc/profile, and counts on this file for the rest. */
export const profileFor = ({ PATH = '', BASH_ENV }: Environment): string =>
  `export PATH=${quote([PATH])}\n${BASH_ENV ? `export BASH_ENV=${quote([BASH_ENV])}\n` : ''}`;

const EXCLUDES = 'git-excludes';

/** The user's identity and the like. Git also ignores what `excludeFromGit` is given. */
export function gitConfigFor({ portable, files }: UserConfig, stage: Stage): Buffer {
  stage.append(EXCLUDES, `${readIfThere(files[0] ?? '')}\n`);
  const excludes = `[core]\nexcludesfile = ${STAGE_AT}/${EXCLUDES}\n`;
  return Buffer.concat([portable, Buffer.from(excludes)]);
}

/** `git add -A` and `git stash -u` would fail on a file that they cannot read. */
export function excludeFromGit(stage: Stage, path: string): void {
  const pattern = path.replaceAll(/[\\*?[\]!# ]/g, '\\$&').replaceAll(/[\r\n]/g, '?');
  stage.append(EXCLUDES, pathBytes(`${pattern}\n`));
}
