import { homedir } from 'node:os';
import { join } from 'node:path';
import { records, toBytes } from './process.js';

/** Git's settings as byte strings, in the order read. The last of a key counts. */
export type Config = readonly (readonly [key: string, value: string])[];

/** Reads the output of `git config --list -z`. A key with no value means true. */
export const parseConfig = (output: string): Config =>
  records(output).map((record) => {
    const [key = '', ...lines] = record.split('\n');
    return [key, lines.length > 0 ? lines.join('\n') : 'true'];
  });

export const valueOf = (config: Config, wanted: string): string | undefined =>
  config.findLast(([key]) => key === wanted)?.[1];

/** What git runs with: of the real settings, only those that are plain data. */
export const safeConfig = (user: Config, repository: Config): Config => [
  ...portableConfig(user),
  ...repository.filter(([key]) => PLAIN_DATA.test(key) || FORMAT.test(key)),
  ...FIXED,
];

/** The user's settings that name no program, with full paths for the files that they name. */
export function portableConfig(user: Config): Config {
  const userFolder = toBytes(
    join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git'),
  );
  return [
    ['core.excludesfile', `${userFolder}/ignore`],
    ['core.attributesfile', `${userFolder}/attributes`],
    ...user.filter(([key]) => NAMES_A_FILE.test(key)).map(([key, path]) => entry(key, path)),
    ...user.filter(([key]) => PLAIN_DATA.test(key)),
  ];
}

export const formatConfig = (config: Config): string => config.map(formatEntry).join('');

/** The kinds of setting in a repository that would change a result, if their files were read. */
export const unreadSettings = (repository: Config): string[] => [
  ...new Set(
    repository.flatMap(([key]) => {
      if (/^include(if\..*)?\.path$/s.test(key)) return ['include'];
      return NAMES_A_FILE.test(key) ? [key] : [];
    }),
  ),
];

export const expandHome = (path: string): string => path.replace(/^~(?=\/)/, toBytes(homedir()));

const entry = (key: string, path: string): Config[number] => [key, expandHome(path)];

const anyOf = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join('|')})$`);

const PLAIN_DATA = anyOf(
  '(user|author|committer)\\.(name|email)',
  'core\\.(autocrlf|eol|safecrlf|filemode|symlinks|ignorecase|trustctime|checkstat)',
  'core\\.(sharedrepository|logallrefupdates)',
  // For the upstream branch, and for a user's `includeIf "hasconfig:remote.*.url:..."`.
  'branch\\..+\\.(remote|merge)',
  'remote\\..+\\.(url|fetch)',
);
const FORMAT = anyOf('extensions\\.(objectformat|compatobjectformat|refstorage)');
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
