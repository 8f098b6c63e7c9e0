import { expect, onTestFinished, test, vi } from 'vitest';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import { scratch } from '../support/scratch.js';
import { listed, setUp } from './fixture.js';

const FILES = {
  '.gitignore': 'node_modules',
  '.git/HEAD': '',
  'src/deep/a': 'a',
  'node_modules/x/lib/b': 'b',
};

test('a folder in which nothing has happened is not walked, nor are its dependencies after an edit', async () => {
  const { task } = setUp(FILES);
  await task('');
  const statusOf = vi.spyOn(DirectoryHandle.prototype, 'statusOf');
  onTestFinished(() => statusOf.mockRestore());
  const looked = () => statusOf.mock.calls.map(([name]) => name);

  await task('cat src/deep/a; touch .git/index.lock; rm .git/index.lock');
  expect(looked()).not.toContain('a');
  await task('echo 1 >src/deep/a');
  expect([looked().includes('a'), looked().includes('b')]).toEqual([true, false]);
});

test.for([
  ['an edit', 'echo 1 >src/deep/a'],
  ['a write through a new hard link', 'ln src/deep/a t; echo 1 >t; rm t'],
  [
    'more events than the kernel holds',
    'for n in $(seq 20000); do : >node_modules/x/t; done; echo 1 >src/deep/a',
  ],
])('%s is seen after a quiet task', async ([, work]) => {
  const { task, diff } = setUp(FILES);
  await task('');
  await task('');
  expect(listed(await diff(await task(work!)))).toEqual(['modified src/deep/a']);
});

test('a write that raises no event is seen, before a task and during one', async () => {
  const { task, diff, undo, sh } = setUp(FILES);
  const outside = `${scratch()}/link`;
  sh(`ln src/deep/a ${outside}`);
  await task('');
  await task('');
  expect(listed(await diff(await task(`echo 1 >${outside}`)))).toEqual(['modified src/deep/a']);

  await task('');
  sh(`echo mine >${outside}`);
  await undo(await task('rm src/deep/a'));
  expect(sh('cat src/deep/a')).toBe('mine');
});

test("what the user saved between two tasks is no part of the second, and a renamed dependency's change is seen", async () => {
  const { task, diff, sh } = setUp(FILES);
  await task('mv node_modules/x node_modules/y');
  sh('echo mine >src/deep/a');
  const reply = await diff(await task('echo 1 >node_modules/y/lib/b'));
  expect(reply).toMatchObject({ files: [], complete: false });
});
