import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resolveDirectory } from '../../files/resolve-directory.js';
import { scratch } from '../support/scratch.js';
import { workdirAt } from '../support/served-workdir.js';

test('a directory resolves to its normalised path, and anything else to its code', () => {
  const folder = workdirAt(scratch({ 'a/b/file': '', '.hidden/file': '' }));
  mkdirSync(Buffer.from(join(folder.root, 'café'), 'latin1'));
  symlinkSync('a', join(folder.root, 'link'));
  expect([resolveDirectory(folder, './a//x/../b/'), resolveDirectory(folder, '.')]).toEqual([
    'a/b',
    '',
  ]);

  const codes = {
    '..': 'PATH_OUTSIDE_WORKDIR',
    '.hidden': 'HIDDEN_PATH_NOT_ALLOWED',
    'caf\uFFFDxE9': 'INVALID_WORKDIR_PATH',
    gone: 'PATH_NOT_FOUND',
    link: 'SYMLINK_NOT_ALLOWED',
    'a/b/file': 'NOT_A_DIRECTORY',
  };
  for (const [path, code] of Object.entries(codes)) {
    expect(() => resolveDirectory(folder, path)).toThrow(expect.objectContaining({ code }));
  }
});
