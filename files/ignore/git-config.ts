import { dirname, resolve } from 'node:path';
import type { Environment } from '../../contract/environment.js';
import { type ByteString, readIfPresent, statusAt, textOf, toByteString } from './bytes.js';
import { compileWildcards } from './wildcards.js';

/** The settings that bear on what is ignored. */
export interface GitConfig {
  readonly excludesFile: ByteString;
  readonly ignoreCase: boolean;
  readonly hashBytes: number;
}

const MAX_INCLUDED_FILES = 64;

/** Reads the system's, the user's and the repository's config files, as git-config(1) describes. */
export function readGitConfig(
  folders: Record<'workTree' | 'gitDir' | 'commonDir', string>,
  env: Environment,
): GitConfig {
  const workTree = toByteString(folders.workTree);
  const gitDir = toByteString(folders.gitDir);
  const commonDir = toByteString(folders.commonDir);
  const variable = (name: string): ByteString | undefined =>
    env[name] ? toByteString(env[name]) : undefined;
  const home = variable('HOME') ?? '/nonexistent';
  const userDir = `${variable('XDG_CONFIG_HOME') ?? `${home}/.config`}/git`;
  const expandHome = (path: ByteString): ByteString => path.replace(/^~(?=\/)/, () => home);

  function holds(condition: string, file: ByteString): boolean {
    const [, kind, typed = ''] = /^(gitdir|gitdir\/i|onbranch):(.*)$/.exec(condition) ?? [];
    const pattern = typed.replace(/\/$/, '/**');
    if (kind === 'onbranch') {
      const head = textOf(readIfPresent(`${gitDir}/HEAD`));
      const [, branch] = /^ref: refs\/heads\/(.+)/.exec(head) ?? [];
      return !!branch && !!compileWildcards(pattern)?.test(branch);
    }
    const path = expandHome(pattern).replace(/^\.(?=\/)/, () => dirname(file));
    const anchored = path.startsWith('/') ? path.slice(1) : `**/${path}`;
    const ignoreCase = kind === 'gitdir/i';
    return !!kind && !!compileWildcards(anchored, { ignoreCase })?.test(gitDir.slice(1));
  }

  const values = new Map<string, ByteString>();
  let included = 0;
  function read(file: ByteString): void {
    for (const [key, value] of settingsIn(textOf(readIfPresent(file)))) {
      const named = value.replace(OPTIONAL, '');
      if (named === value || statusAt(resolve(workTree, expandHome(named)))) values.set(key, named);
      const [isInclude, condition] = /^include(?:if\.(.+))?\.path$/.exec(key) ?? [];
      if (!isInclude || (condition && !holds(condition, file))) continue;
      if (included++ < MAX_INCLUDED_FILES) read(resolve(dirname(file), expandHome(value)));
    }
  }

  if (!isTrue(env.GIT_CONFIG_NOSYSTEM)) read(variable('GIT_CONFIG_SYSTEM') ?? '/etc/gitconfig');
  const global = variable('GIT_CONFIG_GLOBAL');
  for (const file of global ? [global] : [`${userDir}/config`, `${home}/.gitconfig`]) read(file);
  read(`${commonDir}/config`);
  if (isTrue(values.get('extensions.worktreeconfig'))) read(`${gitDir}/config.worktree`);

  const excludesFile = values.get('core.excludesfile') ?? `${userDir}/ignore`;
  return {
    excludesFile: resolve(workTree, expandHome(excludesFile)),
    ignoreCase: isTrue(values.get('core.ignorecase')),
    hashBytes: values.get('extensions.objectformat') === 'sha256' ? 32 : 20,
  };
}

/** Before a path, this makes a setting count only if the file exists. */
export const OPTIONAL = /^:\(optional\)/;

export const isTrue = (value = ''): boolean => /^(?:true|yes|on|[1-9]\d*)$/i.test(value);

/** A `[section "subsection"]`, a `name = value`, or a comment. */
const STATEMENT =
  /\[([\w.-]+)(?:[ \t]+"((?:\\.|[^"\\\n])*)")?\]|([a-z][\w-]*)[ \t]*(?:=((?:"(?:\\[^]|[^"\\\n])*"|\\[^]|[^"\\\n#;])*))?|[#;].*/gi;

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', b: '\b', '\n': '' };

export function* settingsIn(text: ByteString): Generator<[key: string, value: ByteString]> {
  let prefix = '';
  for (const statement of text.replaceAll('\r\n', '\n').matchAll(STATEMENT)) {
    const [, section, subsection, name, typed = 'true'] = statement;
    if (section) prefix = `${section.toLowerCase()}.${subsection ? `${subsection}.` : ''}`;
    if (!name) continue;
    const value = typed
      .replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, '')
      .replace(/"|\\([^])/g, (_, escaped: string = '') => ESCAPES[escaped] ?? escaped);
    yield [prefix + name.toLowerCase(), value];
  }
}
