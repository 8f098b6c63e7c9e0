import { appendFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { revisionOf } from '../../../files/revision.js';
import { readPage } from '../../../files/text/read.js';
import { scratch } from '../../support/scratch.js';
import { workdirAt } from '../../support/served-workdir.js';

function readWhile(change: (path: string) => void) {
  const folder = workdirAt(scratch({ log: 'line\n'.repeat(100_000) }));
  const path = join(folder.root, 'log');
  const revision = revisionOf(statSync(path, { bigint: true }));
  const page = readPage(
    folder,
    'log',
    { maxLines: 1, maxBytes: 100 },
    new AbortController().signal,
  );
  change(path);
  return { page, revision };
}

test.each([
  ['shrinks', (path: string) => truncateSync(path, 1)],
  ['is rewritten longer', (path: string) => writeFileSync(path, 'LINE\n'.repeat(100_001))],
])('a file that %s during a read is reported, not served', async (_, change) => {
  await expect(readWhile(change).page).rejects.toMatchObject({ code: 'FILE_CHANGED_DURING_READ' });
});

test('a log that grows during a read is served, at the revision that it had', async () => {
  const { page, revision } = readWhile((path) => appendFileSync(path, 'more\n'));
  expect(await page).toMatchObject({ content: 'line\n', revision });
});
