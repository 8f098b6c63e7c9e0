import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MANY_FILES, nameFiles } from '../../../files/search/first-pass.js';
import { UTF8 } from '../../../files/text/encoding.js';
import { DirectoryHandle } from '../../../linux/directory-handle.js';
import { scratch } from '../../support/scratch.js';

function passOver(path: string) {
  const root = DirectoryHandle.open(path);
  onTestFinished(() => root.close());
  const filters = { allow_hidden: false, default_deny: true, extra_deny_globs: [] };
  return {
    folder: { alias: 'work', root: path, filters, reservedPaths: [] },
    root,
    request: {
      query: 'hit',
      regex: false,
      caseSensitive: true,
      encoding: UTF8,
      maxFileBytes: 1_000_000,
    },
    stop: new AbortController().signal,
  };
}

test.each([
  ['few files', 2],
  ['many files', MANY_FILES],
])('a huge file among %s is not read to its end', async (_, fileCount) => {
  const root = scratch({ 'src/small': 'hit', 'src/huge': 'one line of a gigabyte: ' });
  // Whoever reads all of this line finds NUL bytes in it, and names the file.
  truncateSync(join(root, 'src/huge'), 2 ** 30);
  const pass = passOver(root);
  const search = async () => (await nameFiles(pass, { targets: ['src'], fileCount })).named;
  expect([await search(), await search()]).toEqual([['src/small'], ['src/small']]);
});
