import { expect, test } from 'vitest';
import { pathsOf, serveWorkdir } from '../../../support/served-workdir.js';

const PATHS = [
  'app/[...slug]/page.tsx',
  'app/[[...rest]]/route.ts',
  'app/[id]/page.tsx',
  'app/new/page.tsx',
  'cafe\u0301.md',
  'lib/a.js',
  'lib/deep/b.ts',
  'x{1,2}.txt',
  '{{project}}/setup.py',
  '😀.md',
];

const serve = () => serveWorkdir(Object.fromEntries(PATHS.map((path) => [path, 'hit'])));

test('find and search read a glob alike', async () => {
  const w = await serve();
  const cases: [string, string[]][] = [
    ...PATHS.map((path): [string, string[]] => [path, [path]]),
    ['*.{ts,js}', ['app/[[...rest]]/route.ts', 'lib/a.js', 'lib/deep/b.ts']],
    ['{lib/{a,z}.js,*.py}', ['lib/a.js', '{{project}}/setup.py']],
    ['*.{py}', ['{{project}}/setup.py']],
    ['{{project}}/*.{py,md}', ['{{project}}/setup.py']],
    ['app/[id]/*.{ts,tsx}', ['app/[id]/page.tsx']],
    ['**/\\[id\\]/*', ['app/[id]/page.tsx']],
    ['[a-b].?s', ['lib/a.js', 'lib/deep/b.ts']],
    ['caf\u00e9.*', ['cafe\u0301.md']],
    ['?.md', ['😀.md']],
    ['deep/', ['lib/deep/b.ts']],
    ['./lib/deep', ['lib/deep/b.ts']],
    ['*.js ', ['lib/a.js']],
  ];
  for (const [glob, paths] of cases) {
    expect(pathsOf(await w.call('find_files', { pattern: glob })), glob).toEqual(paths);
    expect(pathsOf(await w.call('search_text', { query: 'hit', glob })), glob).toEqual(paths);
  }
});

test('a glob that leaves nothing to look at is explained', async () => {
  const w = await serve();
  expect((await w.call('search_text', { query: 'hit', glob: '*.rs' })).note).toMatch(/No file was/);
  expect(await w.call('search_text', { query: 'miss', glob: '*.js' })).not.toHaveProperty('note');
  expect((await w.call('find_files', { pattern: '!*.js' })).note).toMatch(/does not exclude/);
  expect((await w.call('find_files', { pattern: 'deep' })).passed_over).toMatchObject([
    { reason: 'directory', example: 'lib/deep' },
  ]);
  expect(await w.code('search_text', { query: '(', regex: true, glob: '*.rs' })).toBe(
    'SEARCH_FAILED',
  );
});

test('braces that multiply past the limit are refused, and other large globs are answered', async () => {
  const name = 'a'.repeat(255);
  const w = await serveWorkdir({ [`${'a/'.repeat(100)}${name}`]: 'hit', ['[!a]'.repeat(63)]: '' });
  for (const glob of [
    '{a,b}'.repeat(200),
    '{,}'.repeat(300),
    `${'{'.repeat(500)}${'}'.repeat(500)}`,
  ]) {
    expect((await w.fail('find_files', { pattern: glob })).text).toMatch(/INVALID_REQUEST.*braces/);
    expect(await w.code('search_text', { query: 'hit', glob })).toBe('INVALID_REQUEST');
  }
  const choices = `*.{${Array.from({ length: 250 }, (_, n) => n).join()}}*`;
  const stars = [`${'*a'.repeat(500)}*b*`, `${'**/a/'.repeat(4)}${'*a'.repeat(100)}b*`];
  for (const glob of [...stars, choices, `${'[!a]'.repeat(62)}b*`, '?'.repeat(1024)]) {
    expect((await w.call('find_files', { pattern: glob })).returned).toBe(0);
    expect((await w.call('search_text', { query: 'hit', glob })).returned).toBe(0);
  }
  expect((await w.call('find_files', { pattern: '['.repeat(1024) })).returned).toBe(0);
});

test('a query of the greatest length is searched, and an enormous expression is refused', async () => {
  const line = 'é한'.repeat(8192);
  const w = await serveWorkdir({ a: line });
  expect((await w.call('search_text', { query: line })).returned).toBe(1);
  const { text } = await w.fail('search_text', { query: '(\\w{999}){999}', regex: true });
  expect(text).toMatch(/SEARCH_FAILED.*limit/);
});
