import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRepository, createWitness } from '../git/fixture.js';
import { openCopies } from './fixture.js';

// Hooks in config need a recent git, on which `.ci/run` repeats this.
test('a copy of part of a repository runs no program that its config names', async () => {
  const { program, hasRun } = createWitness();
  const { root } = createRepository({ 'app/a': '1\n', outside: '' });
  appendFileSync(
    join(root, '.git/config'),
    `[hook "x"]\nevent = post-index-change\ncommand = ${program}\n[core]\nfsmonitor = ${program}\n`,
  );
  const { work, apply, discard, read } = openCopies({}, { app: { root: join(root, 'app') } });
  await apply((await work({ a: '2\n' })).id);
  await discard((await work({ a: '3\n' })).id);
  expect(read('a')).toBe('2\n');
  expect(hasRun()).toBe(false);
});
