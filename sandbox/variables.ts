import { userInfo } from 'node:os';
import type { Environment } from '../contract/environment.js';
import { PATH_VARIABLES, withoutUrlLogins } from './toolchains.js';

const ORDINARY = new RegExp(
  `^(?:${[
    'PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\\w+|CI|NO_COLOR',
    'XDG_(?:CONFIG|DATA|STATE)_HOME|(?:HTTPS?|ALL|NO)_PROXY|(?:https?|all|no)_proxy',
    'GIT_(?:AUTHOR|COMMITTER)_(?:NAME|EMAIL)|EMAIL',
    'CC|CXX|(?:C|CXX|CPP|LD|MAKE|RUST|GO)FLAGS|(?:LD_LIBRARY|LIBRARY|PKG_CONFIG)_PATH|CPATH',
    'NODE_(?:ENV|OPTIONS|PATH)|NVM_(?:BIN|INC)|PYTHON\\w+|PYENV_VERSION|CONDA_DEFAULT_ENV',
    'RUSTUP_TOOLCHAIN|GO(?:PROXY|SUMDB|PRIVATE|TOOLCHAIN)|GEM_PATH',
    '(?:npm_config|NPM_CONFIG)_(?:registry|REGISTRY|offline|nodedir)|(?:PIP|UV)_\\w*(?:INDEX|HOST)\\w*',
    ...PATH_VARIABLES,
  ].join('|')})$`,
);

export const SECRET_NAME = /key|token|secret|passw|credential|auth(?!or_)|^access$|^refresh$/i;

/** What any program may have of a variable. A proxy's address keeps its password, which it needs. */
export function ordinaryPartOf(name: string, value: string): string | undefined {
  if (!ORDINARY.test(name) || SECRET_NAME.test(name)) return undefined;
  return /_proxy$/i.test(name) ? value : withoutUrlLogins(value);
}

/** The owner's own list, in which a final `*` stands for the rest of a name. */
export const isListed = (patterns: readonly string[], name: string): boolean =>
  patterns.some((each) =>
    each.endsWith('*') ? name.startsWith(each.slice(0, -1)) : name === each,
  );

/** What a login gives every shell, and a service manager or a desktop client may leave out. */
export function accountVariables(): Environment {
  try {
    const { username, homedir, shell } = userInfo();
    // A service's account has a shell that refuses to run anything.
    const SHELL = shell && !/(?:nologin|false)$/.test(shell) ? shell : undefined;
    return { USER: username, LOGNAME: username, HOME: homedir, SHELL };
  } catch {
    // A container may run as a user that has no account.
    return {};
  }
}
