import { isUtf8 } from 'node:buffer';
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { gitUser } from '../../../files/ignore/git.js';
import { pathsOf, serveWorkdir, utf16le } from '../../../support/served-workdir.js';

const latin1 = (text: string) => Buffer.from(text, 'latin1');

const countsOf = ({ passed_over = [] }: { passed_over?: { reason: string; count: number }[] }) =>
  Object.fromEntries(passed_over.map(({ reason, count }) => [reason, count]));

/** One entry for each reason, under names that end with `ending`. */
async function serveEveryReason(ending: string, besides: Record<string, string> = {}) {
  const files = {
    '.git/HEAD': '',
    '.gitignore': 'out*',
    'ok.txt': 'tea',
    [`out${ending}`]: 'café',
    [`a/binary${ending}`]: Buffer.from('café', 'utf16le'),
    [`b/large${ending}`]: 'café'.repeat(9),
    [`c/old${ending}`]: latin1('café'),
    ...besides,
  };
  const w = await serveWorkdir(files, { limits: { searchMaxFileBytes: 20 } });
  symlinkSync('a', w.at(`link${ending}`));
  execFileSync('mkfifo', [w.at(`fifo${ending}`)]);
  return w;
}

const EVERY_REASON = {
  ignored: 1,
  link: 1,
  binary: 1,
  too_large: 1,
  other_encoding: 1,
  special: 1,
};

test.each([
  ['whole folders', {}],
  ['single files', { 'a/.x': '', 'b/.x': '', 'c/.x': '' }],
])('a search of %s counts what it passed over, and its advice works', async (_, besides) => {
  const w = await serveEveryReason('.txt', besides);
  const search = (args = {}) => w.call('search_text', { query: 'café', ...args });
  const result = await search();
  expect(countsOf(result)).toEqual(EVERY_REASON);
  expect(result).toMatchObject({ returned: 0, skipped: 1 });
  expect(result.passed_over).toContainEqual({
    reason: 'other_encoding',
    count: 1,
    example: 'c/old.txt',
    next_step: expect.stringContaining('`encoding`'),
  });
  expect(pathsOf(await search({ encoding: 'windows-1252' }))).toEqual(['c/old.txt']);
  expect(pathsOf(await search({ include_ignored: true }))).toEqual(['out.txt']);
  expect(pathsOf(await search({ path: 'link.txt', encoding: 'utf-16le' }))).toEqual([
    'a/binary.txt',
  ]);
});

test('filtered entries are in no count', async () => {
  const w = await serveEveryReason('.pem');
  const clean = await serveWorkdir({ 'ok.txt': 'tea' });
  for (const [tool, args] of [
    ['search_text', { query: 'café' }],
    ['search_text', { query: 'café', glob: '*.pem' }],
    ['find_files', { pattern: '*' }],
    ['find_files', { pattern: '*', include_ignored: false }],
  ] as const) {
    const result = await w.call(tool, args);
    expect(result).toEqual(await clean.call(tool, args));
    expect(result).not.toHaveProperty('passed_over');
  }
});

test('only what could have matched is counted, and only on the last page', async () => {
  const w = await serveEveryReason('.txt', { 'd/more.md': 'tea' });
  symlinkSync('ok.txt', w.at('alias'));
  const search = async (args = {}) =>
    countsOf(await w.call('search_text', { query: 'tea', ...args }));
  expect(await search({ glob: 'd/*' })).toEqual({});
  expect(await search({ glob: '*.md' })).toEqual({ link: 1 });
  expect(await search({ path: 'c' })).toEqual({});
  expect(await search({ path: 'c', query: 'caf.', regex: true })).toEqual({ other_encoding: 1 });
  expect(await search({ limit: 1 })).toEqual({});
  expect(await search({ limit: 1, offset: 1 })).toMatchObject({ binary: 1, link: 2 });
  expect(countsOf(await w.call('find_files', { pattern: 'alias' }))).toEqual({ link: 2 });
});

test('a file is counted as in another encoding exactly when it is not UTF-8', async () => {
  const pieces = [
    'a',
    '\n',
    '\xc3\xa9',
    '\xe6\xb1\x89',
    '\xf0\x9f\x98\x80',
    '\xe9',
    '\xa9',
    '\xc3',
    '\xff',
  ];
  const content = fc.array(fc.constantFrom(...pieces), { maxLength: 4 });
  const contents = fc
    .sample(content, { seed: 7, numRuns: 300 })
    .map((all) => latin1(`a${all.join('')}`));
  const w = await serveWorkdir(Object.fromEntries(contents.entries()));
  expect(countsOf(await w.call('search_text', { query: 'ü' }))).toEqual({
    other_encoding: contents.filter((bytes) => !isUtf8(bytes)).length,
  });
});

test('a match is found however its accents are composed, and wherever a NUL comes later', async () => {
  const w = await serveWorkdir({
    apart: 'un cafe\u0301 cre\u0300me',
    late: `${'filler\n'.repeat(300)}\0\ncafé crème`,
    mixed: 'caf\u00e9 cre\u0300me',
    wide: utf16le('café crème'),
    wrong: 'cafe creme',
  });
  for (const args of [
    { query: 'caf\u00e9 cr\u00e8me' },
    { query: 'cafe\u0301 cre\u0300me' },
    { query: 'CAF\u00c9 ', case_sensitive: false },
    { query: '[cé]af\u00e9+\\s', regex: true },
  ]) {
    const result = await w.call('search_text', args);
    expect(pathsOf(result)).toEqual(['apart', 'late', 'mixed', 'wide']);
    expect(result).not.toHaveProperty('passed_over');
  }
});

test('a file that is not in the named encoding is counted', async () => {
  const w = await serveWorkdir({ a: iconv.encode('汉字', 'gbk'), b: latin1('caf\xe9\n') });
  const result = await w.call('search_text', { query: '汉', encoding: 'gbk' });
  expect([pathsOf(result), countsOf(result)]).toEqual([['a'], { other_encoding: 1 }]);
});

test('names that are not UTF-8 are found and searched', async () => {
  const w = await serveWorkdir();
  mkdirSync(latin1(w.at('d\xe9')));
  for (const path of ['caf\xe9', 'd\xe9/a']) writeFileSync(latin1(w.at(path)), 'hit');
  const paths = ['caf\uFFFDxE9', 'd\uFFFDxE9/a'];
  expect(pathsOf(await w.call('search_text', { query: 'hit' }))).toEqual(paths);
  expect(pathsOf(await w.call('find_files', { pattern: '*', include_ignored: false }))).toEqual(
    paths,
  );
  for (const glob of ['caf?', paths[0]]) {
    expect(pathsOf(await w.call('search_text', { query: 'hit', glob }))).toEqual([paths[0]]);
  }
});

test('find and search leave out what git ignores, and no more', async () => {
  const paths = ['a.log', 'api/a.log', 'dist/built', 'dist/kept', 'local', 'src/a'];
  const w = await serveWorkdir({
    ...Object.fromEntries(paths.map((path) => [path, 'hit'])),
    '.gitignore': '\uFEFF*.log \r\ndist/\r\n/api/\r\n',
  });
  const { git } = gitUser();
  git(w.root, 'init');
  git(w.root, 'init', 'api');
  git(w.root, 'add', '--force', 'dist/kept');
  writeFileSync(w.at('.git/info/exclude'), 'local');
  for (const [path, expected] of [
    ['', ['dist/kept', 'src/a']],
    ['api', ['api/a.log']],
    ['dist', ['dist/built', 'dist/kept']],
  ] as const) {
    expect(pathsOf(await w.call('search_text', { query: 'hit', path }))).toEqual(expected);
    const found = await w.call('find_files', { pattern: '*', path, include_ignored: false });
    expect(pathsOf(found)).toEqual(expected);
  }
  expect(countsOf(await w.call('search_text', { query: 'hit' }))).toEqual({ ignored: 4 });
  expect(pathsOf(await w.call('search_text', { query: 'hit', glob: '*' }))).toEqual(paths);
  expect(pathsOf(await w.call('search_text', { query: 'hit', glob: 'built' }))).toEqual([]);
});

test('find says when ignored files are on its page, and enters .git only by name', async () => {
  const paths = [
    '.git/hooks/a.sample',
    'node_modules/a/package.json',
    'node_modules/b/package.json',
  ];
  const w = await serveWorkdir(
    {
      ...Object.fromEntries([...paths, 'package.json'].map((path) => [path, ''])),
      '.gitignore': 'node_modules',
    },
    { filters: { allow_hidden: true } },
  );
  const find = (pattern: string, args = {}) => w.call('find_files', { pattern, ...args });
  const page = await find('package.json', { limit: 2 });
  expect(pathsOf(page)).toEqual(paths.slice(1));
  expect(page.note).toMatch(/2 of these 2.*include_ignored: false/);
  expect(await find('/package.json')).not.toHaveProperty('note');

  const all = await find('*');
  expect(pathsOf(all)).toEqual(['.gitignore', ...paths.slice(1), 'package.json']);
  expect(all).not.toHaveProperty('passed_over');
  expect(countsOf(await find('*.sample'))).toEqual({ version_control: 1 });
  expect(pathsOf(await find('*', { path: '.git' }))).toEqual([paths[0]]);
});

test('an edit can follow a search directly', async () => {
  const w = await serveWorkdir({ 'src/a': 'old' });
  const [{ path, revision }] = (await w.call('search_text', { query: 'old' })).matches;
  const edits = [{ old_text: 'old', new_text: 'new' }];
  await w.call('edit_text_file', { path, expected_revision: revision, edits });
  expect(w.text(path)).toBe('new');
});

test('a UTF-8 file is counted if the named encoding reads it as other text', async () => {
  const w = await serveWorkdir({
    marked: '\uFEFFcafé',
    modern: 'café',
    old: latin1('café'),
    plain: 'cafe',
    wide: Buffer.from('tea', 'utf16le'),
  });
  const search = (query: string, encoding: string, glob: string) =>
    w.call('search_text', { query, encoding, glob });
  const accented = await search('café', 'latin1', '!wide');
  expect(pathsOf(accented)).toEqual(['marked', 'old']);
  expect(accented.passed_over).toMatchObject([{ count: 1, example: 'modern' }]);
  expect(countsOf(await search('caf', 'latin1', '!wide'))).toEqual({});

  const wide = await search('e', 'utf-16le', '{plain,wide}');
  expect([pathsOf(wide), countsOf(wide)]).toEqual([['wide'], { other_encoding: 1 }]);
  const alone = await w.call('search_text', { query: 'é', encoding: 'latin1', path: 'modern' });
  expect(countsOf(alone)).toEqual({ other_encoding: 1 });
});

test('a search says that an accent in a set matches in one composition, and its advice works', async () => {
  const w = await serveWorkdir({ apart: 'cafe\u0301', whole: 'caf\u00e9' });
  const search = (query: string, regex = true) => w.call('search_text', { query, regex });
  const inSet = await search('caf[éè]');
  expect([pathsOf(inSet), inSet.note]).toEqual([['whole'], expect.stringContaining('(é|è)')]);
  expect(pathsOf(await search('caf(é|è)'))).toEqual(['apart', 'whole']);
  for (const result of [search('caf(é|è)'), search('[a-zß]é'), search('[é]', false)]) {
    expect(await result).not.toHaveProperty('note');
  }
});

const rules = (count: number, rule: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => `${rule(n)}\n`).join('');

test('an ignore file of 200,000 rules is obeyed', async () => {
  const w = await serveWorkdir({
    '.ignore': rules(195_000, (n) => `/d${n}/a`) + rules(5000, (n) => `*x${n}y*`),
    'd194999/a': 'hit',
    'd194999/b': 'hit',
    'd194999/x4999y': 'hit',
  });
  const result = await w.call('search_text', { query: 'hit' });
  expect([pathsOf(result), result.note]).toEqual([['d194999/b'], undefined]);
});

test.each([
  ['bytes', '.gitignore', `# ${'x'.repeat(4 * 2 ** 20)}\n`],
  ['lines', '.git/info/exclude', 'x\n'.repeat(250_000)],
  ['wildcards', 'd/.ignore', rules(10_001, (n) => `*.${n}`)],
])('find and search say when an ignore file has too many %s', async (_, path, content) => {
  const w = await serveWorkdir({ '.git/HEAD': '', [path]: `${content}a`, 'd/a': 'hit' });
  for (const result of [
    await w.call('search_text', { query: 'hit' }),
    await w.call('find_files', { pattern: 'a', include_ignored: false }),
  ]) {
    expect(pathsOf(result)).toEqual(['d/a']);
    expect(result.note).toContain('An ignore file is too large');
  }
});
