// An agent needs its login, and some need to make sandboxes. Their commands may have neither, since
// a denied file can be renamed from a new sandbox. These scripts stand between the two.
import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import { type Mount, readOnly } from '../linux/bubblewrap.js';
import { seccompFilter } from '../linux/seccomp.js';
import type { Bubblewrap } from './find-bubblewrap.js';
import { STAGE_AT, type Stage } from './stage.js';

/** bash reads it through `BASH_ENV`, zsh as `.zshenv`, and Claude Code before each command. */
export const SHELL_START = `${STAGE_AT}/shell-start`;
const FILTER = `${STAGE_AT}/filter-inside`;
const ENTER = `${STAGE_AT}/bin/bwrap --unshare-user --cap-drop ALL --die-with-parent --dev-bind / / --`;
/** Where the covered shells can still be run, each under its own name. */
const SHELLS_AT = '/run/serverfs-shells';

/**
 * Every command loses the variables of the login. A script is left alone: it may start an MCP server.
 * Claude Code makes its sandbox without our wrapper, and forbids new ones in there itself.
 */
export function writeShellStart(stage: Stage, loginVariables: readonly string[]): void {
  stage.write(
    'shell-start',
    `if [ -n "\${BASH_EXECUTION_STRING-}\${ZSH_EXECUTION_STRING-}" ]; then
  unset -v ${loginVariables.join(' ') || 'SERVERFS_NO_LOGIN'}
  if [ -s ${FILTER} ]; then
    case $(${ENTER} true 2>&1) in
      'bwrap: No permissions to creat'*) ;;
      *) exec ${ENTER} "\${BASH:-zsh}" -c "\${BASH_EXECUTION_STRING-$ZSH_EXECUTION_STRING}" "$0" "$@" ;;
    esac
  fi
fi
`,
  );
}

/**
 * For an agent that may make sandboxes. Each one that it makes hides the login's files and can make
 * no other, and a shell that it starts outside one enters one. Codex could deny those files itself,
 * but an approved command would then have no network. Gives the mounts that cover the shells.
 */
export function confineCommands(
  stage: Stage,
  shells: readonly string[],
  loginFiles: readonly string[],
  { bin }: Bubblewrap,
): Mount[] {
  // BusyBox is every other program too.
  const covered = shells.filter((path) => basename(realpathSync(path)) !== 'busybox');
  const reals = [...new Set(covered.map((path) => realpathSync(path)))];
  const uncovered = (path: string): string => join(SHELLS_AT, realpathSync(path), basename(path));
  const firstLine = `#!${covered.includes('/bin/sh') ? uncovered('/bin/sh') : '/bin/sh'}`;

  stage.write('filter-inside', seccompFilter({ mayNest: false }));
  const added = [
    // The filter is hidden too, which tells a shell that it is inside already.
    ...[FILTER, ...loginFiles].flatMap((at) => ['--ro-bind', `${STAGE_AT}/denied-file`, at]),
    ...reals.flatMap((real) => ['--ro-bind', uncovered(real), real]),
  ];
  const wrapper = `${firstLine}
isAdded=
for word; do
  shift
  if [ "$word" = -- ] && [ -z "$isAdded" ]; then
    set -- "$@" ${quote(added)} --add-seccomp-fd 9
    isAdded=yes
  fi
  set -- "$@" "$word"
done
exec ${quote([bin])} "$@" 9<${FILTER}
`;
  stage.write('bin/bwrap', wrapper, 0o700);

  const coverOf = (real: string): string => `${firstLine}
[ ! -e ${STAGE_AT}/${IS_RUNNING} ] || exec ${ENTER} "$0" "$@"
exec ${quote([dirname(uncovered(real))])}/"\${0##*/}" "$@"
`;
  return [
    ...[...covered, ...reals].map((path) => readOnly(uncovered(path), realpathSync(path))),
    ...reals.map((real) => stage.show(real, coverOf(real), 0o700)),
  ];
}

const IS_RUNNING = 'agent-is-running';

/** Until then a shell is left as it is, since it may be what starts the agent. */
export const noteAgentIsRunning = (stage: Stage): unknown => stage.write(IS_RUNNING, '');
