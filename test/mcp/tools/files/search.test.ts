import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { execaSync } from 'execa';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MAX_RUNNING_SEARCHES } from '../../../../files/search/queue-search.js';
import { childrenOf, until } from '../../../support/processes.js';
import { scratch } from '../../../support/scratch.js';
import { pathsOf, serveWorkdir, type WorkdirOptions } from '../../../support/served-workdir.js';

const each = (paths: string[], content: string) =>
  Object.fromEntries(paths.map((path) => [path, content]));

test('matches come in path order, a line each, and pages join up', async () => {
  const w = await serveWorkdir({
    'b/x': 'hit hit\r\nno\nhit',
    'b.txt': '\uFEFFhit\n',
    'a\nb': 'hit\n',
  });
  expect(await w.call('search_text', { query: 'hit', limit: 3, glob: null })).toEqual({
    matches: [
      { path: 'a\nb', line: 1, text: 'hit', revision: await w.revisionOf('a\nb') },
      { path: 'b.txt', line: 1, text: 'hit', revision: await w.revisionOf('b.txt') },
      { path: 'b/x', line: 1, text: 'hit hit\r', revision: await w.revisionOf('b/x') },
    ],
    returned: 3,
    truncated: true,
    next_offset: 3,
    total: 4,
    timed_out: false,
    skipped: 0,
  });
  expect(await w.call('search_text', { query: 'hit', limit: 1, offset: 3 })).toMatchObject({
    matches: [{ path: 'b/x', line: 3, text: 'hit' }],
    truncated: false,
    next_offset: null,
  });
  expect(pathsOf(await w.call('search_text', { query: 'hit', path: 'b' }))).toEqual(['b/x', 'b/x']);
  expect((await w.call('search_text', { query: '', path: 'b/x' })).returned).toBe(3);
});

test('a query or glob is never an option, and no ripgrep config is read', async () => {
  const lines = ['--version', '-e', '--pre=sh', '$& (a|b) \\d', 'UPPER'];
  const w = await serveWorkdir({ '--files': lines.join('\n') });
  vi.stubEnv('RIPGREP_CONFIG_PATH', `${scratch({ rc: '--invert-match\n' })}/rc`);
  onTestFinished(() => void vi.unstubAllEnvs());

  for (const [n, query] of lines.entries()) {
    const { matches } = await w.call('search_text', { query, glob: '--files' });
    expect(matches).toContainEqual(expect.objectContaining({ line: n + 1, text: query }));
  }
  expect((await w.call('search_text', { query: 'upper' })).returned).toBe(0);
  expect((await w.call('search_text', { query: 'upper', case_sensitive: false })).returned).toBe(1);
});

test('a regular expression sees the end of a CRLF line', async () => {
  const w = await serveWorkdir({ a: 'id 12\r\nid 3x\r\nid 4\n' });
  const { matches } = await w.call('search_text', { query: '^id \\d+$', regex: true });
  expect(matches.map(({ line }) => line)).toEqual([1, 3]);
});

test.each([
  [{ query: 'a\nb' }, /one line/],
  [{ query: 'a\0' }, /NUL/],
  [{ query: '(', regex: true }, /unclosed group/],
  [{ query: 'a\\nb', regex: true }, /not allowed/],
  [{ query: 'a', glob: '{a' }, /glob/],
  [{ query: 'a', path: 'big' }, /limit of 3 bytes/],
])('searching with %j fails and says why', async (args, why) => {
  const w = await serveWorkdir({ big: 'aaaa' }, { limits: { searchMaxFileBytes: 3 } });
  const { code, text } = await w.fail('search_text', args);
  expect(code).toBe('SEARCH_FAILED');
  expect(text).toMatch(why);
});

test('context surrounds each match, across the edges of a page but not of a file', async () => {
  const w = await serveWorkdir({ a: '1\nx2\nx3\nx4\n5\n6\n', b: 'x1\n2\n' });
  const search = (offset: number, limit: number) =>
    w.call('search_text', { query: 'x', context_lines: 2, offset, limit });
  expect((await search(1, 1)).matches).toMatchObject([
    { path: 'a', line: 3, text: 'x3', before: ['1', 'x2'], after: ['x4', '5'] },
  ]);
  expect((await search(2, 9)).matches).toMatchObject([
    { line: 4, before: ['x2', 'x3'], after: ['5', '6'] },
    { path: 'b', before: [], after: ['2'] },
  ]);
});

test('of a long line, the part around the match is shown and marked', async () => {
  const side = fc.tuple(fc.constantFrom('a', 'é', '😀'), fc.constantFrom(0, 3, 499, 1990, 70_001));
  const sides = fc.sample(fc.tuple(side, side), { seed: 5, numRuns: 40 });
  const lines = sides.map(([[a, m], [b, n]]) => `${a.repeat(m)}NEEDLE${b.repeat(n)}`);
  lines.push(`${'x'.repeat(4_000_000)}NEEDLE${'y'.repeat(1_000_000)}`);
  const w = await serveWorkdir({ a: lines.join('\n') });

  const first = await w.call('search_text', { query: 'NEEDLE' });
  const rest = await w.call('search_text', { query: 'NEEDLE', offset: first.next_offset });
  const matches = [...first.matches, ...rest.matches];
  expect(matches).toHaveLength(lines.length);
  for (const [n, { text, text_truncated }] of matches.entries()) {
    const size = Buffer.byteLength(lines[n]!);
    expect([text.includes('NEEDLE'), lines[n]!.includes(text)]).toEqual([true, true]);
    expect(text_truncated).toBe(size > 2000 || undefined);
    expect(Math.min(size, 2000) - Buffer.byteLength(text)).toBeOneOf([0, 1, 2, 3, 4, 5, 6]);
  }
});

test.each(['"', '\x1b', '😀'])(
  'one match fits a page, with a context of long lines of %j',
  async (unit) => {
    const context = `${unit.repeat(3000)}\n`.repeat(10);
    const w = await serveWorkdir({ a: `${context}hit${context}${context}` });
    const { text } = await w.raw('search_text', { query: 'hit', context_lines: 10 });
    expect(Buffer.byteLength(text)).toBeLessThan(48_000);
    const [{ before, after }] = JSON.parse(text).matches;
    expect([...before, ...after].map((line) => line.at(-1))).toEqual(Array(20).fill('…'));
  },
);

test('a page of matches stops at the read limit', async () => {
  const w = await serveWorkdir({ a: 'hit hit\n'.repeat(9) }, { maxReadBytes: 20 });
  expect(await w.call('search_text', { query: 'hit' })).toMatchObject({
    returned: 3,
    next_offset: 3,
  });
});

test('links, binary and oversize files and version control are passed over', async () => {
  const files = {
    ...each(['ok', '.dot', '.git/x', 'd/.hg/x'], 'hit'),
    bin: 'hit\0',
    big: 'hit, long',
  };
  const options = { filters: { allow_hidden: true }, limits: { searchMaxFileBytes: 8 } };
  const w = await serveWorkdir(files, options);
  symlinkSync('ok', w.at('link'));
  expect(pathsOf(await w.call('search_text', { query: 'hit', glob: '*' }))).toEqual(['.dot', 'ok']);
  expect(await w.code('search_text', { query: 'hit', path: 'bin' })).toBe('BINARY_FILE');
});

test('neither an ignore file nor a glob brings a hidden file into a search', async () => {
  const w = await serveWorkdir({ ...each(['ok', '.dot', '.dir/x'], 'hit'), '.ignore': '!.d*' });
  for (const glob of [null, '*']) {
    expect(pathsOf(await w.call('search_text', { query: 'hit', glob }))).toEqual(['ok']);
  }
});

test.each([
  ['src/', ['lib/src/c', 'src/a', 'src/deep/b']],
  ['./src/', ['src/a', 'src/deep/b']],
  ['!./src/', ['#n#', 'lib/src/c']],
  ['#n#', ['#n#']],
])('the glob %s picks what it seems to', async (glob, paths) => {
  const w = await serveWorkdir(each(['#n#', 'lib/src/c', 'src/a', 'src/deep/b'], 'hit'));
  expect(pathsOf(await w.call('search_text', { query: 'hit', glob }))).toEqual(paths);
});

test('a match in another encoding is counted, and found once that is named', async () => {
  const w = await serveWorkdir({ a: iconv.encode('id 汉字\n', 'gbk') });
  expect(await w.call('search_text', { query: 'id' })).toMatchObject({ returned: 0, skipped: 1 });
  const { matches } = await w.call('search_text', { query: '汉', encoding: 'cp936' });
  expect(matches).toMatchObject([{ path: 'a', line: 1, text: 'id 汉字' }]);
});

test('an accent that one file lacks only in UTF-8 gets an error, not an empty answer', async () => {
  const lines = `${'x'.repeat(99)}\n`.repeat(2000);
  const w = await serveWorkdir({
    old: Buffer.from(`${lines}café\n`, 'latin1'),
    clean: `${lines}${'ü'.repeat(100_000)}`,
  });
  const inOld = { path: 'old', query: 'café' };
  expect((await w.fail('search_text', inOld)).text).toMatch(
    /UNSUPPORTED_TEXT_ENCODING: .*`encoding`/,
  );
  expect((await w.call('search_text', { ...inOld, encoding: 'latin1' })).returned).toBe(1);
  expect((await w.call('search_text', { ...inOld, query: 'tea' })).returned).toBe(0);
  expect((await w.call('search_text', { ...inOld, path: 'clean' })).returned).toBe(0);
});

test('ignore files bind search but not find, until include_ignored says otherwise', async () => {
  const rules = { '.git/HEAD': '', '.gitignore': 'out/\r\n', 'src/.ignore': '*.gen' };
  const w = await serveWorkdir({ ...rules, ...each(['out/a', 'src/a', 'src/b.gen'], 'hit') });
  const all = ['out/a', 'src/a', 'src/b.gen'];
  const search = async (args = {}) =>
    pathsOf(await w.call('search_text', { query: 'hit', ...args }));
  const find = async (args = {}) => pathsOf(await w.call('find_files', { pattern: '*', ...args }));

  expect([await search(), await search({ include_ignored: true })]).toEqual([['src/a'], all]);
  expect([await find(), await find({ include_ignored: false })]).toEqual([all, ['src/a']]);
  expect(await search({ glob: '*.gen' })).toEqual(['src/b.gen']);
  expect(await search({ path: 'src', glob: '/{a,z}' })).toEqual(['src/a']);
});

test.each([true, false])(
  'find matches as gitignore would, with include_ignored %s',
  async (flag) => {
    const paths = [
      '!a',
      '#b',
      'A.MD',
      'a.md',
      'docs.md/x',
      'docs/b.md',
      'docs/deep/c.md',
      'e/docs/d.md',
    ];
    const w = await serveWorkdir(each(paths, ''));
    symlinkSync('a.md', w.at('link.md'));
    const find = async (pattern: string, path = '') =>
      pathsOf(await w.call('find_files', { pattern, path, include_ignored: flag }));
    const markdown = ['a.md', 'docs/b.md', 'docs/deep/c.md', 'e/docs/d.md'];

    expect(await find('*')).toEqual(paths);
    expect([await find('*.md'), await find('**/*.md')]).toEqual([markdown, markdown]);
    expect(await find('docs/*.md')).toEqual(['docs/b.md']);
    expect(await find('docs/**/*.md')).toEqual(['docs/b.md', 'docs/deep/c.md']);
    expect(await find('docs/*.md', 'e')).toEqual(['e/docs/d.md']);
    expect(await find('./*.md', 'docs')).toEqual(['docs/b.md']);
    expect(await find('[!a-c].m?')).toEqual(['e/docs/d.md']);
    expect([await find('*.m[a-d]'), await find('*\\.\\md')]).toEqual([markdown, markdown]);
    expect([await find('!a'), await find('#b'), await find('')]).toEqual([['!a'], ['#b'], []]);
  },
);

test('find stops at its limit or at the walk cap, and says which', async () => {
  const w = await serveWorkdir(each(['a/1', 'a/2', 'b/3', 'c/4'], ''), {
    limits: { maxWalkEntries: 6 },
  });
  expect(await w.call('find_files', { pattern: '*', offset: 1, limit: 2 })).toMatchObject({
    matches: [{ path: 'a/2' }, { path: 'b/3' }],
    truncated: true,
    next_offset: 3,
  });
  const capped = await w.call('find_files', { pattern: '*' });
  expect(capped).toMatchObject({ returned: 3, truncated: true, next_offset: null });
  expect(await w.code('find_files', { pattern: '**/a/'.repeat(5) })).toBe('INVALID_REQUEST');
});

/** In a folder with a FIFO named `stall`, ripgrep is given that too, and waits for ever to open it. */
async function serveStallingTree(options?: WorkdirOptions) {
  const w = await serveWorkdir({ a: 'hit' }, options);
  execaSync('mkfifo', [w.at('stall')]);
  const { rgPath } = await import('@vscode/ripgrep');
  const rg = `exec '${rgPath}' --threads=2 "$@"`;
  const wrapper = `${scratch()}/rg`;
  writeFileSync(wrapper, `#!/bin/sh\n[ -p stall ] && ${rg} stall\n${rg}\n`, { mode: 0o755 });
  vi.doMock('@vscode/ripgrep', () => ({ rgPath: wrapper }));
  onTestFinished(() => vi.doUnmock('@vscode/ripgrep'));
  return w;
}

test('a search that runs out of time returns what it has, marked', async () => {
  const w = await serveStallingTree({ limits: { searchTimeoutMs: 2000 } });
  expect(await w.call('search_text', { query: 'hit' })).toMatchObject({
    matches: [{ path: 'a' }],
    truncated: true,
    timed_out: true,
    next_offset: null,
  });
  expect(childrenOf(process.pid)).toEqual([]);
});

test('few searches run at once, other calls pass them, and cancelling ends their ripgreps', async () => {
  const w = await serveStallingTree();
  const call = { name: 'search_text', arguments: { workdir: 'w', query: 'hit' } };
  const controllers = Array.from(
    { length: MAX_RUNNING_SEARCHES + 64 },
    () => new AbortController(),
  );
  const calls = controllers.map(({ signal }) => w.client.callTool(call, undefined, { signal }));
  const settled = Promise.allSettled(calls);
  await until(() => childrenOf(process.pid).length >= MAX_RUNNING_SEARCHES);

  expect(await w.code('search_text', { query: 'hit' })).toBe('RESOURCE_EXHAUSTED');
  expect((await w.call('read_text_file', { path: 'a' })).content).toBe('hit');
  expect(childrenOf(process.pid)).toHaveLength(MAX_RUNNING_SEARCHES);

  for (const controller of controllers) controller.abort();
  await settled;
  await until(() => w.log.records.length === calls.length + 2);
  expect(childrenOf(process.pid)).toEqual([]);
  rmSync(w.at('stall'));
  expect((await w.call('search_text', { query: 'hit' })).returned).toBe(1);
});

test('a NUL late in a text file hides no match, and a glob may begin with ./', async () => {
  const w = await serveWorkdir({
    'logs/a': `ERROR one\n${'filler\n'.repeat(300)}\0\0\nERROR two\n`,
    'logs/b': 'ERROR',
  });
  const { matches } = await w.call('search_text', { query: 'ERROR', path: 'logs/a' });
  expect(matches.map(({ text }) => text)).toEqual(['ERROR one', 'ERROR two']);
  expect(pathsOf(await w.call('search_text', { query: 'ERROR', glob: './logs/b' }))).toEqual([
    'logs/b',
  ]);
});
