// An agent needs its login, and its commands do not. These scripts stand between the two.
import { quote } from 'shell-quote';
import { seccompFilter } from '../linux/seccomp.js';
import type { InSandbox } from '../runtimes/runtime.js';
import type { Bubblewrap } from './find-bubblewrap.js';
import { STAGE_AT, type Stage } from './stage.js';

export const FORGET_LOGIN = `${STAGE_AT}/forget-login`;
/** bash reads it through `BASH_ENV`, and zsh as `.zshenv`. */
export const SHELL_START = `${STAGE_AT}/shell-start`;
const FILTER = `${STAGE_AT}/filter-inside`;

/**
 * Every command loses the variables of the login. Where the agent may make sandboxes, each command
 * also gets one that hides the login's files and can make no other, whether or not the agent has
 * confined it. Codex could deny those files itself, but an approved command would then have no network.
 */
export function writeCommandScripts(
  stage: Stage,
  { canNest, loginFiles, loginVariables }: Omit<InSandbox, 'forgetLogin'>,
  { bin }: Bubblewrap,
): void {
  stage.write('forget-login', `unset -v ${loginVariables.join(' ') || 'SERVERFS_NO_LOGIN'}\n`);
  const enter = `exec ${STAGE_AT}/bin/bwrap --unshare-user --cap-drop ALL --die-with-parent --dev-bind / / --`;
  // A script is left alone, since it may be what starts the agent, or one of its MCP servers.
  stage.write(
    'shell-start',
    `if [ -n "\${BASH_EXECUTION_STRING-}\${ZSH_EXECUTION_STRING-}" ]; then
  . ${FORGET_LOGIN}
  [ ! -s ${FILTER} ] || ${enter} "\${BASH:-zsh}" -c "\${BASH_EXECUTION_STRING-$ZSH_EXECUTION_STRING}" "$0" "$@"
fi
`,
  );
  if (!canNest) return;

  stage.write('filter-inside', seccompFilter({ mayNest: false }));
  // The filter is hidden too, which tells a shell that it is inside already.
  const masks = [FILTER, ...loginFiles].flatMap((at) => [
    '--ro-bind',
    `${STAGE_AT}/denied-file`,
    at,
  ]);
  stage.write(
    'bin/bwrap',
    `#!/bin/sh
isAdded=
for word; do
  shift
  if [ "$word" = -- ] && [ -z "$isAdded" ]; then
    set -- "$@" ${quote([...masks, ...loginVariables.flatMap((name) => ['--unsetenv', name])])} --add-seccomp-fd 9
    isAdded=yes
  fi
  set -- "$@" "$word"
done
exec ${quote([bin])} "$@" 9<${FILTER}
`,
    0o700,
  );
}
