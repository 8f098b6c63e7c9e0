// Links and git pointers that a task leaves in its copy lead neither the server nor the user astray.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { commitAll, openCopies, SANDBOX_ON, shell } from './fixture.js';

test("a submodule that the task checked out leaves the user's git working", async () => {
  const { app, inside, apply, read } = openCopies({ a: 'a', '.gitignore': 'up\n' });
  const submodule = 'git -c protocol.file.allow=always submodule -q';
  commitAll(app);
  shell(
    app,
    `git clone -q . up; ${submodule} add $PWD/up lib; git commit -qm Lib
    ${submodule} deinit lib; rm -rf .git/modules`,
  );
  const { not_covered } = await apply((await inside(`${submodule} update --init`)).id);
  expect([read('lib/a'), shell(app, 'git status -s'), not_covered]).toEqual([
    'a',
    '',
    [expect.stringContaining('"lib"')],
  ]);
});

test('a new repository arrives only if it is whole', async () => {
  const { app, inside, apply } = openCopies({ 'sub/a': 'a' });
  commitAll(join(app, 'sub'));
  const { id } = await inside('mv sub moved; git clone -q moved clone; git init -q fresh');
  expect((await apply(id)).not_covered.at(-1)).toContain('"clone", "moved"');
  expect(shell(app, 'ls -d */.git')).toBe('fresh/.git\nsub/.git\n');
});

test('a link in place of the copied folder is not mounted when the copy is brought back', async () => {
  const other = scratch({ secret: 'made-up' });
  const { work, discard, rested, inside } = openCopies(
    { 'repo/a': 'a' },
    { app: { sandbox: SANDBOX_ON } },
  );
  const { id, cwd } = await work('true', { path: 'repo' });
  shell(join(cwd, '..'), `mv repo old; ln -s ${other} repo`);
  await discard(id);
  await rested();
  await expect(inside('cat secret', { in_copy_of: id, path: 'repo' })).rejects.toThrow(
    'has been moved or deleted',
  );
});
