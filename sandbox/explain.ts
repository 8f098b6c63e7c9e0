import { isInside } from '../leases/is-inside.js';
import type { Mount } from '../linux/bubblewrap.js';
import { mountAt } from './arrange.js';

/** What a sandbox keeps from its program. */
export interface Withheld {
  readonly mounts: readonly Mount[];
  readonly root: string;
  readonly isReadOnly: boolean;
  /** The names of denied files, and of the user's variables that were left out. */
  readonly files: ReadonlySet<string>;
  readonly variables: readonly string[];
}

const MISSING = /no such file|not found|ENOENT|cannot (?:find|open|access)|can't open|not exist/i;
const REFUSED = /read-only file system|EROFS|resource busy|EBUSY|permission denied|EACCES/i;
const NESTING_REFUSED = /bwrap: (?:No permissions to creat|Creating new namespace failed)/;
/** npm's code, pip's prompt and its error, and the status line that other tools print. */
const LOGIN_REFUSED = /\bcode E401\b|\bUser for \S+: |\b401 (?:Client Error|Unauthorized)/;
/** A command's output comes with the workdir's path masked. */
const PATHS = /(?<![\w./:]|<workdir>)\/[\w.@+-]+(?:\/[\w.@+-]+)+/g;

/**
 * Names the setting that lets in what a program has complained of. It goes by the program's words
 * alone, and never looks at the machine, so it gives nothing away about the files outside.
 */
export function explainFailure(output: string, withheld: Withheld): string | undefined {
  const { mounts, root, isReadOnly, files, variables } = withheld;
  for (const line of output.split('\n').filter((each) => each.length < 1000)) {
    if (NESTING_REFUSED.test(line)) return NESTED;
    const paths = line.match(PATHS) ?? [];
    const outside = paths.filter((path) => !isInside(path, root));
    if (REFUSED.test(line)) {
      if (line.split(/[\s'"`:/,]+/).some((word) => files.has(word))) return DENIED;
      if (/permission denied|EACCES/i.test(line)) continue;
      if (outside.length > 0) return outsideOf('SERVERFS_SANDBOX_WRITE');
      if (!isReadOnly) return GUARDED;
    }
    const isHidden = (path: string): boolean =>
      !path.startsWith('/proc/') && (mountAt(mounts, path)?.type ?? 'empty') === 'empty';
    if (MISSING.test(line) && outside.some(isHidden)) return outsideOf('SERVERFS_SANDBOX_READ');
    const variable = line
      .match(/\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b/g)
      ?.find((name) => variables.includes(name));
    if (variable && /not set|unset|missing|required|undefined|must|KeyError|empty/i.test(line)) {
      return `The sandbox leaves out the variable ${variable}. The owner can pass it on with SERVERFS_SANDBOX_ENV.`;
    }
  }
  return LOGIN_REFUSED.test(output) ? NO_LOGIN : undefined;
}

const DENIED =
  'The sandbox hides denied files, such as .env. The owner can share one with SERVERFS_SANDBOX_READ, as in SERVERFS_SANDBOX_READ=.env, or a folder in which work makes such files with SERVERFS_SANDBOX_WRITE.';
const GUARDED =
  "The sandbox keeps git's config and hooks, the agents' settings, and denied files with their folders as they are. The owner can open a path with SERVERFS_SANDBOX_WRITE.";
const NO_LOGIN =
  "If a package registry refused this: the sandbox leaves out the owner's logins. The owner can pass on a variable such as PIP_INDEX_URL with SERVERFS_SANDBOX_ENV, or a file such as ~/.npmrc with SERVERFS_SANDBOX_READ.";
const NESTED =
  "The work tried to start a sandbox inside this one. The owner can turn that off in the agent's or the tool's own settings, or name a command in SERVERFS_SANDBOX_EXEMPT_COMMANDS.";

const outsideOf = (setting: string): string =>
  `The work may have needed a path outside the sandbox. The owner can let one in with ${setting}.`;
