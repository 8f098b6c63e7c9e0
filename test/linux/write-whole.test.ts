import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { removeAbandonedDrafts, writeWhole, writeWholeSync } from '../../linux/write-whole.js';
import { scratch } from '../support/scratch.js';

test('replaces a file with a private one, unless it must be new', () => {
  const root = scratch({ file: 'old' });
  const file = join(root, 'file');
  expect(() => writeWholeSync(file, 'lost', { isNew: true })).toThrow('EEXIST');
  expect(readFileSync(file, 'utf8')).toBe('old');
  writeWholeSync(file, 'new', { flush: 'name' });
  expect([readFileSync(file, 'utf8'), statSync(file).mode & 0o777]).toEqual(['new', 0o600]);
  expect(readdirSync(root)).toEqual(['file']);
});

test('a stream that fails leaves the old file, and no draft', async () => {
  const root = scratch({ file: 'old' });
  async function* failing() {
    yield Buffer.from('half');
    throw new Error('cut off');
  }
  await expect(writeWhole(join(root, 'file'), failing())).rejects.toThrow('cut off');
  expect([readdirSync(root), readFileSync(join(root, 'file'), 'utf8')]).toEqual([['file'], 'old']);
});

test("removes a dead writer's draft, and spares a live one's", async () => {
  const root = scratch({ '.serverfs-tmp-0123456789abcdef': 'abandoned' });
  async function* pieces() {
    yield Buffer.from('one ');
    removeAbandonedDrafts(root);
    yield Buffer.from('two');
  }
  await writeWhole(join(root, 'file'), pieces());
  expect(readdirSync(root)).toEqual(['file']);
  expect(readFileSync(join(root, 'file'), 'utf8')).toBe('one two');
});
