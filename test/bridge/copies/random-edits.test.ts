import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratch, writeFiles } from '../../support/scratch.js';
import { openCopies } from './fixture.js';

const line = fc.constantFrom('a', 'b', 'c', '', '}', 'é', '<<<<<<< workdir');
const edits = fc.array(
  fc.record({ at: fc.nat(24), removed: fc.nat(2), added: fc.array(line, { maxLength: 2 }) }),
  { maxLength: 3 },
);
const scenario = fc.record({
  base: fc.array(line, { minLength: 12, maxLength: 24 }),
  task: edits,
  user: edits,
  newline: fc.constantFrom('\n', '\r\n'),
  hasLastNewline: fc.boolean(),
  encoding: fc.constantFrom('utf8', 'latin1'),
});

test('apply agrees with git merge-file on random edits, and undo gives back what the user had', async () => {
  const { app, work, apply, undo, discard } = openCopies({});
  const oracle = scratch();
  const verdicts = new Set<string>();
  const inWorkdir = () => readFileSync(join(app, 'file'));

  const property = fc.asyncProperty(
    scenario,
    async ({ newline, hasLastNewline, encoding, ...made }) => {
      const [base, task, user] = [[], made.task, made.user].map((list) => {
        const lines = list.reduce(
          (all, { at, removed, added }) => all.toSpliced(at, removed, ...added),
          made.base,
        );
        return Buffer.from(lines.join(newline) + (hasLastNewline ? newline : ''), encoding);
      }) as [Buffer, Buffer, Buffer];
      writeFiles(oracle, { base, task, user });
      const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
      const git = spawnSync('git', ['merge-file', '-p', 'user', 'base', 'task'], {
        cwd: oracle,
        env,
      });

      writeFiles(app, { file: base });
      const { id } = await work({ file: task });
      writeFiles(app, { file: user });
      const verdict = await apply(id).then(
        () => 'merged',
        ({ code }) => code,
      );
      verdicts.add(verdict);
      expect([verdict, inWorkdir()]).toEqual(
        git.status === 0 ? ['merged', git.stdout] : ['APPLY_CONFLICT', user],
      );
      if (verdict === 'merged') await undo(id);
      expect(inWorkdir()).toEqual(user);
      await discard(id);
    },
  );
  await fc.assert(property, { seed: 15, numRuns: 40 });
  expect(verdicts).toEqual(new Set(['merged', 'APPLY_CONFLICT']));
});
