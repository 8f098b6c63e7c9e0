import { appendFileSync, linkSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../../../support/scratch.js';
import { pathsOf, serveWorkdir, startWorkdirServer } from '../../../support/served-workdir.js';

const MB = 1_000_000;

const figure = (pid: number, file: string, name: string) =>
  Number(new RegExp(`${name}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/${file}`, 'utf8'))?.[1]);
const peakMemory = (pid: number) => figure(pid, 'status', 'VmHWM') * 1024;
const bytesRead = (pid: number) => figure(pid, 'io', 'rchar');

test('a 200 MB log is scanned at most once, in flat memory', async () => {
  const root = scratch({ small: 'x' });
  const block = Buffer.from(`${'x'.repeat(99)}\n`.repeat(100_000));
  for (let n = 0; n < 20; n += 1) appendFileSync(join(root, 'log'), block);
  appendFileSync(join(root, 'log'), 'the end\n');
  const w = await startWorkdirServer(root);
  await w.call('read_text_file', { path: 'small' });
  const memoryAtRest = peakMemory(w.pid);
  async function read(args: object) {
    const before = bytesRead(w.pid);
    const page = await w.call('read_text_file', { path: 'log', ...args });
    return { ...page, cost: bytesRead(w.pid) - before };
  }

  const tail = await read({ tail_lines: 1 });
  expect([tail.content, tail.cost < MB]).toEqual(['the end\n', true]);

  const deep = read({ start_line: 1_999_801 });
  const small = w.call('read_text_file', { path: 'small' });
  expect((await Promise.race([deep, small])).path).toBe('small');
  const next = await read({ start_line: (await deep).next_start_line });
  expect([next.content, next.cost < MB]).toEqual(['the end\n', true]);
  expect((await read({ start_line: 1_000_000 })).cost).toBeLessThan(3 * MB);
  expect(peakMemory(w.pid) - memoryAtRest).toBeLessThan(60 * MB);
});

test('a folder of 50,000 is served a page at a time, in flat memory', async () => {
  const root = scratch({ 'big/.keep': '', hit: 'hit\n', miss: '' });
  const nameOf = (n: number) => `big/${String(n).padStart(5, '0')}`;
  // Links are much quicker to make than files.
  for (let n = 0; n < 50_000; n += 1) {
    linkSync(join(root, n % 10 === 0 ? 'hit' : 'miss'), join(root, nameOf(n)));
  }
  const w = await startWorkdirServer(root);
  await w.call('read_text_file', { path: 'hit' });
  const memoryAtRest = peakMemory(w.pid);

  expect(await w.call('list_directory', { path: 'big', offset: 49_998 })).toMatchObject({
    entries: [{ name: '49998' }, { name: '49999' }],
    has_more: false,
  });

  const found = await w.call('find_files', { pattern: '*7', path: 'big', limit: 2 });
  expect(pathsOf(found)).toEqual([nameOf(7), nameOf(17)]);
  const hits = await w.call('search_text', { query: 'hit', path: 'big', offset: 4095, limit: 2 });
  expect(pathsOf(hits)).toEqual([nameOf(40_950), nameOf(40_960)]);
  expect(peakMemory(w.pid) - memoryAtRest).toBeLessThan(80 * MB);
});

test.each([
  ['rows', '0,0,0,0,0\n'],
  ['one line', 'ab'],
])('a long old_text is looked for in %s that repeat, in linear time', async (_, unit) => {
  const repeated = (size: number) => unit.repeat(size / unit.length);
  const w = await serveWorkdir({ big: repeated(MB) });
  const edit = await w.editing('big', `${repeated(0.2 * MB)}X${repeated(0.2 * MB)}`, '');
  const refusal = w.fail('edit_text_file', edit);
  expect((await refusal).text).toMatch(/EDIT_CONFLICT: .*found 0.*nearest/);
});

test('a flood of edits is refused before it is validated, unless the owner allows that many', async () => {
  const w = await serveWorkdir({ a: 'x' }, { limits: { maxEditsPerCall: 10_001 } });
  const edit = await w.editing('a', 'x', 'x');
  const allowed = { ...edit, edits: Array(10_001).fill(edit.edits[0]), dry_run: true };
  expect((await w.call('edit_text_file', allowed)).edits_applied).toBe(10_001);

  const invalid = (count: number) => ({ ...edit, edits: Array(count).fill(0) });
  expect(await w.code('edit_text_file', invalid(100_000))).toBe('TOO_MANY_EDITS');
  const files = Array(50).fill(invalid(2000));
  expect(await w.code('edit_text_files', { files })).toBe('TOO_MANY_EDITS');
});

test('a search of many folders counts a large file, whichever ripgrep was given its folder', async () => {
  const large = 'hit\n'.repeat(26);
  const files = { '0/large': large, '0/hit': 'hit', '9/large': large, '9/hit': 'hit', '5/a': '' };
  const w = await serveWorkdir(files, { limits: { searchMaxFileBytes: 100 } });
  for (let n = 0; n < 8200; n += 1) linkSync(w.at('5/a'), w.at(`5/${n}`));
  const result = await w.call('search_text', { query: 'hit' });
  expect(pathsOf(result)).toEqual(['0/hit', '9/hit']);
  expect(result.passed_over).toMatchObject([{ reason: 'too_large', count: 2 }]);
});

test('matches stay in path order across the batches of a large tree', async () => {
  const paths = ['a', 'b/0', 'b/many/hit', 'b/next.txt', 'b/next/hit', 'b/z', 'c'];
  const w = await serveWorkdir({
    ...Object.fromEntries(paths.map((path) => [path, 'hit'])),
    e: '',
  });
  for (let n = 0; n < 33_000; n += 1) linkSync(w.at('e'), w.at(`b/many/${n}`));
  expect(pathsOf(await w.call('search_text', { query: 'hit' }))).toEqual(paths);
});
