import { copyFileSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';
import { createRepository, createWitness } from './fixture.js';

test("a git that is left in any workdir is not started, though commands keep the owner's PATH", async () => {
  const { program, hasRun } = createWitness();
  const [app, other] = [createRepository({ a: '1' }).root, scratch({ 'bin/a': '' })];
  const link = join(scratch(), 'link');
  symlinkSync(other, link);
  const PATH = `${other}/bin:${link}/bin:${link}/later:${process.env.PATH}`;
  const args = [`app=${app}`, `other=${other}`, '--write', '--git', '--state-dir', scratch()];
  const { call } = await startServer([...args, '--command', 'path=printenv PATH'], {
    env: { PATH },
  });
  mkdirSync(join(other, 'later'));
  for (const folder of ['bin', 'later']) copyFileSync(program, join(other, folder, 'git'));

  expect((await call('inspect_git', { workdir: 'app', view: 'status' })).branch).toBe('main');
  expect(hasRun()).toBe(false);
  const { output } = await call('run_command', { workdir: 'other', name: 'path' });
  expect(output).toContain('<workdir>/bin:');
});
