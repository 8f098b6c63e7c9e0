import { expect, test } from 'vitest';
import { isVisible } from '../../files/filters.js';
import { type WorkdirOptions, workdirAt } from '../support/served-workdir.js';

const visibleAmong = (
  paths: string[],
  filters: WorkdirOptions['filters'],
  reservedPaths: string[] = [],
) => {
  const folder = workdirAt('/nowhere', {
    filters: { allow_hidden: true, ...filters },
    reservedPaths,
  });
  return paths.filter((path) => isVisible(folder, path));
};

const SECRETS = [
  ...'.env .env.local .env.example.bak prod.env a.pem a.key a.p12 a.pfx .netrc .npmrc'.split(' '),
  ...'id_rsa id_dsa id_ecdsa id_ed25519 .git-credentials .ssh .aws .gnupg .kube'.split(' '),
  'line\nbreak.pem',
];

test('the built-in list denies secrets at any depth, in any case, with what is inside', () => {
  const forms = SECRETS.flatMap((name) => [name, name.toUpperCase(), `a/${name}`, `${name}/a`]);
  expect(visibleAmong(forms, {})).toEqual([]);
  expect(visibleAmong(forms, { default_deny: false })).toEqual(forms);
});

test('the built-in list lets look-alikes through', () => {
  const paths = [
    '.env.example',
    'a/.env.example',
    'id_rsa.pub',
    'env',
    '.envrc',
    'a.keys',
    'monkey',
  ];
  expect(visibleAmong(paths, {})).toEqual(paths);
});

test('each filter is lifted by its own setting alone', () => {
  const paths = [
    '.dot',
    'a.pem',
    'own',
    '.serverfs-disabled',
    'a/.serverfs-tmp-x',
    'var/state/db',
    'var/states',
  ];
  const visible = (filters: object) =>
    visibleAmong(paths, { extra_deny_globs: ['own'], ...filters }, ['var/state']);
  expect(visible({})).toEqual(['.dot', 'var/states']);
  expect(visible({ allow_hidden: false, default_deny: false })).toEqual(['a.pem', 'var/states']);
  expect(visible({ extra_deny_globs: ['!*.pem'] })).not.toContain('a.pem');
});

test.each([
  ['secrets', ['secrets', 'secrets/a', 'a/secrets/b'], ['secrets2', 'Secrets']],
  ['secrets/', ['secrets', 'a/secrets/b'], ['secrets2']],
  ['secrets/**', ['secrets', 'secrets/a', 'a/secrets/b'], ['secrets2/a']],
  ['/top', ['top', 'top/a'], ['a/top']],
  ['config/*.yml', ['config/a.yml'], ['config', 'config/a/b.yml', 'a/config/b.yml']],
  ['a/**/z', ['a/z', 'a/b/c/z/d'], ['b/a/z', '.../z']],
  ['#*#', ['#draft#'], ['draft']],
  ['café', ['café', 'cafe\u0301'], ['cafe']],
])('the deny glob %s has its gitignore meaning', (glob, denied, allowed) => {
  expect(visibleAmong([...denied, ...allowed], { extra_deny_globs: [glob] })).toEqual(allowed);
});
