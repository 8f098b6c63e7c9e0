import { join, resolve } from 'node:path';
import { expandHome, valueOf } from './config.js';
import { isExecutable, toText } from './process.js';
import type { Session } from './session.js';

/** The hooks that `git commit` would have run. Also notes a signature that it would have made. */
export function notePassedOver({ git, folders, notes }: Session): string[] {
  const config = [...git.config.user, ...git.config.repository];
  const hooksPath = valueOf(config, 'core.hookspath');
  const directory = hooksPath
    ? resolve(folders.workTree, toText(expandHome(hooksPath)))
    : join(folders.commonDir, 'hooks');
  const hooks = COMMIT_HOOKS.filter(
    (hook) =>
      isExecutable(join(directory, hook)) ||
      config.some(([key, event]) => /^hook\..+\.event$/.test(key) && event === hook),
  );
  if (hooks.length > 0) {
    notes.add(
      'The hooks in `skipped_hooks` did not run, so their checks were not made. Tell the user.',
    );
  }
  if (/^(true|yes|on|1)$/i.test(valueOf(config, 'commit.gpgsign') ?? '')) {
    notes.add('The commit is not signed, though commit.gpgSign asks for it. Tell the user.');
  }
  return hooks;
}

const COMMIT_HOOKS = [
  'pre-commit',
  'prepare-commit-msg',
  'commit-msg',
  'post-commit',
  'post-index-change',
  'reference-transaction',
];
