import { appendFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readPage } from '../../../files/text/read.js';
import { scratch } from '../../support/scratch.js';
import { workdirAt } from '../../support/served-workdir.js';

test.each([
  ['grows', (path: string) => appendFileSync(path, 'more\n')],
  ['shrinks', (path: string) => truncateSync(path, 1)],
])('a file that %s during a read is reported, not served', async (_, change) => {
  const folder = workdirAt(scratch({ log: 'line\n'.repeat(100_000) }));
  const limits = { maxLines: 1, maxBytes: 100 };
  const page = readPage(folder, 'log', limits, new AbortController().signal);
  change(join(folder.root, 'log'));
  await expect(page).rejects.toMatchObject({ code: 'FILE_CHANGED_DURING_READ' });
});
