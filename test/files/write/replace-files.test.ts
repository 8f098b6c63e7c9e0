import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { replaceFiles } from '../../../files/write/replace-files.js';
import { serveWorkdir } from '../../support/served-workdir.js';

/** Replaces `a`, `b` and `c`. `meanwhile` runs as the last of their new content is written. */
async function replaceThree(meanwhile: (at: (path: string) => string) => void) {
  const w = await serveWorkdir({ a: 'old', b: 'old', c: 'old' });
  async function* interrupted() {
    meanwhile(w.at);
    yield Buffer.from('new');
  }
  const files = await Promise.all(
    ['a', 'b', 'c'].map(async (path) => ({
      path,
      revision: await w.revisionOf(path),
      bytes: path === 'a' ? interrupted() : Buffer.from('new'),
    })),
  );
  const error = await replaceFiles(w.settings.workdirs[0], files, w.log).catch((thrown) => thrown);
  expect(w.names()).toEqual(['a', 'b', 'c']);
  return { w, error, texts: w.names().map(w.text) };
}

test('a disk that fills at the last file changes none', async () => {
  const { error, texts } = await replaceThree(() => {
    throw Object.assign(new Error('full'), { code: 'ENOSPC' });
  });
  expect(error.message).toMatch(/the disk is full.*\nNo file was changed\.$/);
  expect(texts).toEqual(['old', 'old', 'old']);
});

test('when another program gets in between the renames, the error says what changed', async () => {
  const { w, error, texts } = await replaceThree((at) => writeFileSync(at('b'), 'theirs'));
  expect(texts).toEqual(['new', 'theirs', 'old']);
  expect(error.code).toBe('REVISION_CONFLICT');
  expect(error.message).toContain(`WERE changed: "a" (now ${await w.revisionOf('a')}).`);
  expect(error.message).toContain('were not: "b", "c".');
});
