import { hasEscapes, lossyPath } from '../linux/names.js';
import type { Folder } from '../settings/settings.js';
import { pathError } from './errors.js';
import { compileGlobs } from './glob.js';
import { isWithin } from './path.js';

/** Whether a normalised path may be seen. Everything inside a filtered directory is filtered too. */
export const isVisible = (folder: Folder, path: string): boolean =>
  refusalOf(folder, path) === undefined;

export function assertVisible(folder: Folder, path: string): void {
  const code = refusalOf(folder, path);
  if (code) throw pathError(code, folder, path, REFUSALS[code]);
}

export function assertChangeable(folder: Folder, path: string): void {
  assertVisible(folder, path);
  // Hooks and configuration there run as programs at the user's next git command.
  if (GIT_DIRECTORY.test(path)) {
    throw pathError('DENIED_PATH', folder, path, 'belongs to Git. File tools never write there.');
  }
  if (path === '') {
    throw pathError(
      'ROOT_MUTATION_NOT_ALLOWED',
      folder,
      path,
      'is the root. Name a path below it.',
    );
  }
}

const REFUSALS = {
  RESERVED_PATH: 'is reserved for the server itself.',
  HIDDEN_PATH_NOT_ALLOWED: 'is hidden. Only the person at the server can allow dotfiles.',
  DENIED_PATH: "matches the server's deny list. Only the person at the server can change that.",
} as const;

const anyComponent = (patterns: readonly string[], flags = ''): RegExp =>
  new RegExp(`(?:^|/)(?:${patterns.join('|')})(?:/|$)`, flags);

const RESERVED = anyComponent(['\\.serverfs-disabled', '\\.serverfs-tmp-[^/]*']);
const HIDDEN = /(?:^|\/)\./;
const GIT_DIRECTORY = anyComponent(['\\.git'], 'i');
const SECRETS = anyComponent(
  [
    '[^/]*\\.(?:env|pem|key|p12|pfx)',
    '\\.env\\.(?!example(?:/|$))[^/]*',
    'id_(?:rsa|dsa|ecdsa|ed25519)',
    '\\.(?:ssh|aws|gnupg|kube|git-credentials|netrc|npmrc)',
  ],
  'i',
);

export const isReservedName = (name: string): boolean => RESERVED.test(name);

export type Refusal = keyof typeof REFUSALS;

/** A name with escapes must also pass without them, where a glob's `?` matches an invalid byte. */
export const refusalOf = (folder: Folder, path: string): Refusal | undefined =>
  refusalOfText(folder, path) ??
  (hasEscapes(path) ? refusalOfText(folder, lossyPath(path)) : undefined);

function refusalOfText(folder: Folder, path: string): Refusal | undefined {
  if (path === '') return undefined;
  const { allow_hidden, default_deny, extra_deny_globs } = folder.filters;
  if (RESERVED.test(path) || folder.reservedPaths.some((reserved) => isWithin(path, reserved))) {
    return 'RESERVED_PATH';
  }
  if (!allow_hidden && HIDDEN.test(path)) return 'HIDDEN_PATH_NOT_ALLOWED';
  if (default_deny && SECRETS.test(path)) return 'DENIED_PATH';
  if (extra_deny_globs.length > 0 && matchesDenyGlob(extra_deny_globs, path)) return 'DENIED_PATH';
  return undefined;
}

const compiled = new WeakMap<readonly string[], (path: string) => boolean>();

function matchesDenyGlob(globs: readonly string[], path: string): boolean {
  // `name/**` denied that name at any depth in the Python ServerFS. An upgrade must not expose it.
  const matches =
    compiled.get(globs) ?? compileGlobs(globs.map((glob) => glob.replace(/^([^/]+)\/\*\*$/, '$1')));
  compiled.set(globs, matches);
  // The answer comes before any disk access, so it must hold for a file and for a directory.
  return matches(path) || matches(`${path}/`);
}
