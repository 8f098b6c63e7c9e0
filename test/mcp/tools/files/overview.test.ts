import { expect, test } from 'vitest';
import { serveWorkdir } from '../../../support/served-workdir.js';

const numbered = (count: number, entry: (n: number) => [string, string]) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => entry(n)));

test('a tree has names only, level by level, and does not enter what is ignored', async () => {
  const paths = ['a/b/c/d', 'a/x', 'z', 'out/big', 'a/key.pem'];
  const w = await serveWorkdir({
    ...Object.fromEntries(paths.map((p) => [p, ''])),
    '.ignore': 'out',
  });
  const list = (args: object) => w.call('list_directory', { depth: 3, ...args });
  expect((await list({})).tree).toEqual({
    './': ['a/', 'out/', 'z'],
    'a/': ['b/', 'x'],
    'a/b/': ['c/'],
  });
  expect(await list({ limit: 3 })).toMatchObject({ has_more: true, returned: 3 });
  expect((await list({ offset: 2, limit: 2 })).tree).toEqual({ './': ['z'], 'a/': ['b/'] });
  expect((await list({ path: 'out' })).tree).toEqual({ 'out/': ['big'] });
});

test('a search counts the matches of all its pages, or the files, up to a thousand', async () => {
  const w = await serveWorkdir({ a: 'x\nx\nx\n', b: 'x\n', many: 'y\n'.repeat(2000) });
  expect(await w.call('search_text', { query: 'x', limit: 1 })).toMatchObject({ total: 4 });
  const { total, matches } = await w.call('search_text', { query: 'x', files_only: true });
  expect([total, matches[1]]).toEqual([2, { path: 'b', revision: await w.revisionOf('b') }]);
  const cut = await w.call('search_text', { query: 'y' });
  expect(cut).toMatchObject({ total: 1000, total_is_minimum: true });
  expect((await w.call('search_text', { query: 'y', offset: 1990 })).total).toBe(2000);
});

const JSON_LINES = `${JSON.stringify(Array(400).fill('a'))}\n`.repeat(300);
const FOLDER = Array(6).fill('d'.repeat(250)).join('/');

test.each([
  ['read_text_file', { path: 'log' }],
  ['read_text_file', { path: 'log', tail_lines: 200 }],
  ['read_text_file', { path: 'escapes' }],
  ['read_text_files', { paths: ['escapes', 'log', 'log'] }],
  ['search_text', { query: '"a"', context_lines: 3 }],
  ['find_files', { pattern: '*' }],
  ['list_directory', { path: FOLDER }],
])('%s with %j fits what a chat takes, with its paging fields first', async (tool, args) => {
  const w = await serveWorkdir({
    log: JSON_LINES,
    escapes: '\x1b"'.repeat(300_000),
    ...numbered(60, (n) => [`${FOLDER}/${n}`, '']),
  });
  const { text } = await w.raw(tool, args);
  expect(text.length).toBeLessThan(48_000);
  expect(text.length).toBeGreaterThan(30_000);
  expect(text.slice(0, 300)).toMatch(/"(?:has_more|truncated|tail_truncated)":true/);
});

test('a program can ask for a larger page', async () => {
  const w = await serveWorkdir({ log: JSON_LINES });
  const page = await w.call('read_text_file', { path: 'log', max_lines: 500, max_bytes: 1e6 });
  expect(page.content).toBe(JSON_LINES);
});

test('a client that drops the instructions, or their end, still gets the warning', async () => {
  const { client } = await serveWorkdir();
  const { tools } = await client.listTools();
  for (const text of [tools[0]!.description, client.getInstructions()!.slice(0, 512)]) {
    expect(text).toMatch(/untrusted/);
    expect(text).toMatch(/agents_md/);
  }
});
