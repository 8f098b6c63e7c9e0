import { expect, onTestFinished, test, vi } from 'vitest';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import { scratch } from '../support/scratch.js';
import { FILTERS, listed, setUp } from './fixture.js';

const FILES = {
  '.gitignore': 'node_modules\n*.log\n',
  'app/src/deep/a': 'a',
  'app/src/deep/a.log': 'log',
  'app/node_modules/x/lib/b': 'b',
};

test('only the folders in which something has changed are listed again', async () => {
  const { task, sh, reopen, diff } = setUp({ 'one/deep/a': 'a', 'two/deep/b': 'b' });
  await task('');
  reopen();
  const open = vi.spyOn(DirectoryHandle.prototype, 'openReadableBeneath');
  onTestFinished(() => open.mockRestore());
  sh('echo mine >one/deep/a');
  expect(listed(await diff(await task('touch new')))).toEqual(['added new']);
  expect(open.mock.calls.flat()).toEqual(['.', 'one', 'one/deep', '.']);
});

test.for([
  ['echo 1 >app/src/deep/a', ['modified app/src/deep/a']],
  ['chmod 700 app/src/deep', ['modified app/src/deep/']],
  ['cd app/src; touch $(seq 9000); rm $(seq 9000); touch deep/new', ['added app/src/deep/new']],
  ['touch app/src/deep/new', ['added app/src/deep/new']],
  ['touch -r app/src t; mkdir app/src/new; touch -r t app/src; rm t', ['added app/src/new/']],
  ['echo 1 >app/node_modules/x/lib/b', []],
  ['rm app/node_modules/x/lib/b', []],
] as const)('`%s` is seen after a quiet task, and only once', async ([work, files]) => {
  const { task, diff } = setUp(FILES);
  for (const quiet of ['', '']) await task(quiet);
  const reply = await diff(await task(work));
  expect([listed(reply), reply.complete]).toEqual([files, files.length > 0]);
  expect(await diff(await task(''))).toMatchObject({ files: [], complete: true });
});

test('a write through a hard link from outside is seen, before a task and during one', async () => {
  const { task, diff, undo, sh } = setUp(FILES);
  const outside = `${scratch()}/link`;
  sh(`ln app/src/deep/a ${outside}`);
  await task('');
  expect(listed(await diff(await task(`echo 1 >${outside}`)))).toEqual(['modified app/src/deep/a']);

  sh(`echo mine >${outside}`);
  await undo(await task('rm app/src/deep/a'));
  expect(sh('cat app/src/deep/a')).toBe('mine');
});

test('what the user changed in dependencies between two tasks is no part of the second', async () => {
  const { task, diff, sh } = setUp(FILES);
  await task('');
  sh('echo mine >app/node_modules/x/lib/b');
  expect(await diff(await task(''))).toMatchObject({ files: [], complete: true });
});

test.for([
  ['app/src/deep/a.log', ': >.gitignore'],
  ['app/src/deep/a.log', "echo '!*.log' >app/.gitignore"],
  ['app/src/deep/a.log', 'git add -f app/src/deep/a.log'],
  ['app/src/deep/a.log', 'git init -q app'],
  ['app/node_modules/x/lib/b', ': >.gitignore'],
])('%s, in a folder that is as it was, is no longer ignored after `%s`', async ([path, step]) => {
  for (const isByTask of [true, false]) {
    const { task, undo, sh } = setUp(FILES);
    sh('git init -q');
    await task('');
    await (isByTask ? task(step!) : sh(step!));
    expect(listed(await undo(await task(`echo 1 >${path}`)))).toEqual([`modified ${path}`]);
  }
});

test('a file that the filters no longer deny is kept, although it has not changed', async () => {
  const { task, undo, workdir } = setUp(FILES, { filters: { extra_deny_globs: ['a'] } });
  await task('');
  Object.assign(workdir, { filters: FILTERS });
  expect((await undo(await task('rm app/src/deep/a'))).complete).toBe(true);
});
