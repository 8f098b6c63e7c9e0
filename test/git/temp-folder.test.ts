import { existsSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeTempFolder } from '../../git/temp-folder.js';
import { scratch } from '../support/scratch.js';

test("a killed server's folder is removed, but not what it links to, nor one in use", async () => {
  const parent = scratch({ 'objects/a': '' });
  const [abandoned, inUse] = [await makeTempFolder(parent), await makeTempFolder(parent)];
  symlinkSync(join(parent, 'objects'), join(abandoned, 'objects'));
  for (const path of [abandoned, join(parent, 'objects')]) utimesSync(path, 0, 0);

  await makeTempFolder(parent);
  const paths = [abandoned, inUse, join(parent, 'objects/a')];
  expect(paths.map((path) => existsSync(path))).toEqual([false, true, true]);
});
