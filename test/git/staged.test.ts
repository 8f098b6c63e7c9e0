import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createRepository, createWitness, pathsIn, serveRepository } from './fixture.js';

type Served = Awaited<ReturnType<typeof serveRepository>>;

/** Commits everything, and checks that the commit holds what the diff showed. */
async function commitAsReviewed(w: Served) {
  const review = await w.inspect('diff');
  const made = await w.commit('.');
  expect(w.git('show', '--format=')).toBe(review.patch);
  expect(made.files).toEqual(review.files);
  expect(w.git('diff', '--cached')).toBe('');
  return { review, made };
}

test.each([
  ['ignored and edited', 'conf.ini', 'a=1\npassword=x\n'],
  ['ignored', 'conf.ini', 'a=1\n'],
  ['edited', '', 'a=1\npassword=x\n'],
  ['as it was', '', 'a=1\n'],
])('a file taken out of the index and left %s is committed as deleted', async (_, ignore, text) => {
  const w = await serveRepository({ 'conf.ini': 'a=1\n' });
  w.git('rm', '--cached', 'conf.ini');
  w.write({ '.git/info/exclude': ignore, 'conf.ini': text });

  const { review, made } = await commitAsReviewed(w);
  expect(made.files).toEqual([{ path: 'conf.ini', change: 'deleted' }]);
  expect(w.git('ls-files')).toBe('');
  expect(w.text('conf.ini')).toBe(text);
  const notes = ignore ? undefined : [expect.stringMatching(/still on disk.*: conf\.ini/)];
  expect([review.notes, made.notes]).toEqual([notes, notes]);
});

test('a mode that only the index knows is committed', async () => {
  const w = await serveRepository({ old: 'old\n' });
  w.git('config', 'core.fileMode', 'false');
  w.git('config', 'core.symlinks', 'false');
  w.write({ new: 'new\n', edited: '1\n', link: 'old' });
  w.git('add', '--chmod=+x', 'old', 'new', 'edited');
  const target = w.git('hash-object', '-w', 'link').trim();
  w.git('update-index', '--add', '--cacheinfo', `120000,${target},link`);
  w.write({ edited: '2\n', link: 'new' });

  await commitAsReviewed(w);
  expect(w.git('ls-tree', '--format=%(objectmode) %(path)', 'HEAD')).toBe(
    '100755 edited\n120000 link\n100755 new\n100755 old\n',
  );
});

test.each(['--assume-unchanged', '--skip-worktree'])('an edit under %s stays out', async (flag) => {
  const w = await serveRepository({ a: '1\n' });
  w.write({ a: '2\n' });
  w.git('add', 'a');
  w.git('update-index', flag, 'a');
  w.write({ a: 'password=x\n' });

  await commitAsReviewed(w);
  expect(w.git('show', 'HEAD:a')).toBe('2\n');
  expect(w.git('status', '--porcelain')).toBe('');
});

test('a staged folder in the place of a file needs both names', async () => {
  const w = await serveRepository({ a: '1\n' });
  rmSync(w.at('a'));
  w.write({ 'a/b': '2\n' });
  w.git('add', '--all');
  expect((await w.refuse('a/b')).text).toContain('would lose a ');
  await commitAsReviewed(w);
});

test('a submodule is added, moved and removed as it is staged', async () => {
  const w = await serveRepository({ a: '1' });
  const sub = createRepository({ b: '1' }, w.at('sub'));
  const { program, hasRun } = createWitness();
  const status = async () => (await w.inspect('status')).files;
  w.git('add', '--intent-to-add', 'sub');
  expect(pathsIn(await w.inspect('diff'))).toEqual([]);
  expect((await w.refuse('sub')).code).toBe('NOTHING_TO_COMMIT');
  w.git('add', 'sub');
  expect(await status()).toEqual([{ path: 'sub', staged: 'added' }]);
  await commitAsReviewed(w);

  sub.commitAll('Second', { b: '2' });
  const second = sub.git('rev-parse', 'HEAD');
  expect(await status()).toEqual([{ path: 'sub', unstaged: 'modified' }]);
  expect((await w.refuse('sub')).text).toMatch(/NOTHING_TO_COMMIT.*only as it is staged.*: sub/);

  w.git('add', 'sub');
  expect(await status()).toEqual([{ path: 'sub', staged: 'modified' }]);
  sub.commitAll('Third', { b: '3' });
  sub.git('config', 'core.fsmonitor', program);
  expect(await status()).toEqual([{ path: 'sub', staged: 'modified', unstaged: 'modified' }]);
  expect(pathsIn(await w.inspect('diff'))).toEqual(['sub']);
  expect(hasRun()).toBe(false);
  sub.git('config', '--unset', 'core.fsmonitor');
  const { made } = await commitAsReviewed(w);
  expect(w.git('rev-parse', 'HEAD:sub')).toBe(second);
  expect(made.notes).toEqual([expect.stringContaining('has not staged')]);

  w.git('rm', '--cached', '--force', 'sub');
  expect((await commitAsReviewed(w)).made.files).toEqual([{ path: 'sub', change: 'deleted' }]);
});
