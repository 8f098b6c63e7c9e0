// A copy outlives the folder and the repository that it was made from.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitAll, openCopies, refusal, shell } from './fixture.js';

test.for([
  'mv .git ../moved',
  'rm -rf .git; git init -q',
  'git checkout -q main; git branch -qD side; git reflog expire --expire=now --all; git gc -q --prune=now',
])('after `%s` a continuation still runs, and the work is whole', async (line) => {
  const { app, work, inside, apply, discard, read } = openCopies({ 'repo/a': '' });
  const repo = join(app, 'repo');
  commitAll(repo);
  shell(repo, 'git checkout -qb side; git commit -q --allow-empty -m Side');
  const { id } = await work('echo b > b', { path: 'repo' });
  shell(repo, line);
  expect((await inside('cat b', { continue_from_task_id: id, path: 'repo' })).output).toBe('b\n');
  expect(await apply(id)).toMatchObject({ complete: true });
  expect(read('repo/b')).toBe('b\n');
  expect(await discard(id)).toMatchObject({ discarded: true });
});

test('if another folder has taken the place of the workdir, the replies say where the work is', async () => {
  const { root, work, diff, apply, discard } = openCopies({ a: '' });
  const { id } = await work('echo b > b');
  shell(root, 'mv app old; mkdir app');
  for (const call of [diff, apply]) {
    await expect(call(id)).rejects.toMatchObject(refusal('SNAPSHOT_UNAVAILABLE', `copies/${id}`));
  }
  await discard(id);
  expect(await apply(id, { force: true })).toMatchObject({ files: [{ path: 'b' }] });
});

test('a copy is still listed, entered and applied after its workdir gets another alias', async () => {
  const { root, work, bridge } = openCopies({ a: '' });
  const { id } = await work('echo b > b');
  await bridge.stop();

  const next = openCopies({}, { app: { alias: 'shop' } }, root);
  const { tasks } = await next.bridge.call('task.list', { within: ['shop'] });
  expect(tasks).toMatchObject([{ task_id: id, isolated: true }]);
  expect((await next.inside('cat b', { workdir: 'shop', in_copy_of: id })).output).toBe('b\n');
  await next.apply(id);
  expect(next.read('b')).toBe('b\n');
});
