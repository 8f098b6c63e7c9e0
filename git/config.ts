import { homedir } from 'node:os';
import { join } from 'node:path';
import { statusAt } from '../files/ignore/bytes.js';
import { OPTIONAL } from '../files/ignore/git-config.js';
import { records, toBytes, toText } from './process.js';

/** Git's settings as byte strings, in the order read. The last of a key counts. */
export type Config = readonly (readonly [key: string, value: string])[];

export interface Configs {
  /** The system's settings and the user's own. */
  readonly user: Config;
  readonly repository: Config;
}

/** Reads the output of `git config --list --show-scope -z`. A key with no value means true. */
export function parseConfig(output: string): Configs {
  const configs = { user: [] as Config[number][], repository: [] as Config[number][] };
  const fields = records(output).values();
  for (const scope of fields) {
    const [key = '', ...lines] = String(fields.next().value).split('\n');
    const config = ['local', 'worktree'].includes(scope) ? configs.repository : configs.user;
    config.push([key, lines.length > 0 ? lines.join('\n') : 'true']);
  }
  return configs;
}

export const valueOf = (config: Config, wanted: string): string | undefined =>
  config.findLast(([key]) => key === wanted)?.[1];

/** The value that counts: the repository's, or else the user's. */
export const settingOf = ({ user, repository }: Configs, key: string): string | undefined =>
  valueOf(repository, key) ?? valueOf(user, key);

export const remotesOf = ({ repository }: Configs): string[] => [
  ...new Set(repository.flatMap(([key]) => /^remote\.(.+)\.url$/.exec(toText(key))?.[1] ?? [])),
];

/** What git runs with: of the real settings, only those that are plain data. */
export const safeConfig = ({ user, repository }: Configs): Config => [
  ...portableConfig(user),
  ...namedFiles(repository),
  ...repository.filter(([key]) => PLAIN_DATA.test(key) || FORMAT.test(key)),
  ...FIXED,
];

/** What signing and pushing need. Every program and credential in it is the user's own. */
export const loginConfig = ({ user, repository }: Configs): Config => [
  ...user.filter(([key]) => LOGINS.test(key) || LOGIN_CHOICES.test(key)),
  ...repository.filter(([key]) => LOGIN_CHOICES.test(key)),
];

/** The user's settings that name no program, with full paths for the files that they name. */
export function portableConfig(user: Config): Config {
  const userFolder = toBytes(
    join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git'),
  );
  return [
    ['core.excludesfile', `${userFolder}/ignore`],
    ['core.attributesfile', `${userFolder}/attributes`],
    ...namedFiles(user),
    ...user.filter(([key]) => PLAIN_DATA.test(key)),
  ];
}

export const formatConfig = (config: Config): string => config.map(formatEntry).join('');

export const expandHome = (path: string): string => path.replace(/^~(?=\/)/, toBytes(homedir()));

/** A setting that names an `:(optional)` file counts only if the file exists. */
const namedFiles = (config: Config): Config =>
  config
    .filter(([key]) => NAMES_A_FILE.test(key))
    .flatMap(([key, value]): Config => {
      const path = expandHome(value.replace(OPTIONAL, ''));
      return OPTIONAL.test(value) && path.startsWith('/') && !statusAt(path) ? [] : [[key, path]];
    });

const anyOf = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join('|')})$`);

const PLAIN_DATA = anyOf(
  '(user|author|committer)\\.(name|email)',
  'core\\.(autocrlf|eol|safecrlf|filemode|symlinks|ignorecase|trustctime|checkstat)',
  'core\\.(sharedrepository|logallrefupdates)',
  'core\\.sparsecheckout(cone)?',
  'sparse\\.expectfilesoutsideofpatterns',
  'branch\\..+\\.(remote|merge)',
  'remote\\..+\\.(url|fetch)',
);
const FORMAT = anyOf('extensions\\.(objectformat|compatobjectformat|refstorage)');
const LOGINS = anyOf('(credential|http|ssh|gpg|protocol)\\..+', 'core\\.(sshcommand|gitproxy)');
const LOGIN_CHOICES = anyOf(
  'user\\.signingkey',
  'gpg\\.format',
  'credential\\.(.+\\.)?(username|usehttppath)',
  'remote\\..+\\.pushurl',
  'url\\..+\\.(push)?insteadof',
);
const NAMES_A_FILE = anyOf('core\\.(excludesfile|attributesfile)');

const FIXED: Config = [
  ['core.repositoryformatversion', '1'],
  ['core.hookspath', '/dev/null'],
  ['core.quotepath', 'false'],
  ['core.splitindex', 'false'],
  ['core.fsync', 'all'],
  ['maintenance.auto', 'false'],
  // Otherwise git makes up an identity from the host's name.
  ['user.useconfigonly', 'true'],
];

function formatEntry([key, value]: Config[number]): string {
  const [section, ...rest] = key.split('.');
  const name = rest.pop();
  const subsection = rest.length > 0 ? ` ${quote(rest.join('.'))}` : '';
  return `[${section}${subsection}]\n${name} = ${quote(value)}\n`;
}

const quote = (text: string): string =>
  `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
