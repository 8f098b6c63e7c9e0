import { readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { statusOf, walk } from '../../files/walk.js';
import { scratch } from '../support/scratch.js';

test('visits in path order, and passes each folder its state until it is left', async () => {
  const root = scratch({ 'a/b/c': 'abc', 'a.txt': '', a0: '' });
  symlinkSync('a', join(root, 'link'));
  const seen: string[] = [];
  await walk<number>(root, {
    enter: (_, depth = 0) => depth + 1,
    visit: ({ path, type }, { state }) => void seen.push(`${state} ${type} ${path}`),
    leave: ({ path }, parent) => void seen.push(`left ${path} for ${parent}`),
  });
  expect(seen).toEqual([
    '1 file a.txt',
    '1 directory a',
    '2 directory a/b',
    '3 file a/b/c',
    'left a/b for 2',
    'left a for 1',
    '1 file a0',
    '1 link link',
    'left  for undefined',
  ]);
});

test('prunes, stops, and leaves no descriptor open', async () => {
  const root = scratch({ 'a/1': '', 'b/1': '', 'c/1': 'abc', 'c/2': '', d: '' });
  const descriptors = readdirSync('/proc/self/fd').length;
  const seen: string[] = [];
  await walk(root, {
    select: ({ name }) => name !== 'a',
    async visit(entry, directory) {
      seen.push(entry.path);
      if (entry.name === 'b') return 'skip';
      return statusOf(entry, directory)?.size === 3 && entry.type === 'file' ? 'stop' : undefined;
    },
  });
  expect(seen).toEqual(['b', 'c', 'c/1']);
  expect(readdirSync('/proc/self/fd')).toHaveLength(descriptors);
});

test('passes over a folder that is deleted, or swapped for a link, after it was listed', async () => {
  const outside = scratch({ 'b/secret': '' });
  const root = scratch({ 'a/b/file': '', 'gone/file': '' });
  const seen: string[] = [];
  const report = await walk(root, {
    visit({ path }) {
      seen.push(path);
      if (path === 'gone') rmSync(join(root, path), { recursive: true });
      if (path !== 'a/b') return;
      renameSync(join(root, 'a'), join(root, 'moved'));
      symlinkSync(outside, join(root, 'a'));
    },
  });
  expect([seen, report]).toEqual([['a', 'a/b', 'gone'], { skipped: 0, capped: false }]);
});

test('lists a large folder whole and in order, unless it has too many entries', async () => {
  const names = Array.from({ length: 1500 }, (_, n) => `file-${n}`).sort();
  const root = scratch(Object.fromEntries(names.map((name) => [`big/${name}`, ''])));
  const seen: string[] = [];
  await walk(root, { visit: ({ name }) => void seen.push(name) }, { start: 'big' });
  expect(seen).toEqual(names);
  expect(await walk(root, { maxEntries: 1500 })).toMatchObject({ capped: true });
});
