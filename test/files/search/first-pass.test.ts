import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { nameFiles } from '../../../files/search/first-pass.js';
import { UTF8 } from '../../../files/text/encoding.js';
import { DirectoryHandle } from '../../../linux/directory-handle.js';
import { scratch } from '../../support/scratch.js';

function passOver(path: string) {
  const root = DirectoryHandle.open(path);
  onTestFinished(() => root.close());
  return {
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

test('a huge file is not read to its end', async () => {
  const root = scratch({ 'src/small': 'hit', 'src/huge': 'one line of a gigabyte: ' });
  // Whoever reads all of this line finds NUL bytes in it, and names the file.
  truncateSync(join(root, 'src/huge'), 2 ** 30);
  const found = await nameFiles(passOver(root), { targets: ['src'], fileCount: 2 });
  expect(found).toEqual({ named: ['src/small'], readAll: false });
});
