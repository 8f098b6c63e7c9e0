import { execa } from 'execa';
import { expect, test } from 'vitest';
import { scratch } from './support/scratch.js';

test('the benchmark loads all its rows, and runs one', async () => {
  const args = ['--import', 'tsx', 'bench/main.ts', '--once', 'stat'];
  const { stdout } = await execa(process.execPath, args, {
    env: { TMPDIR: scratch(), VITEST: undefined },
  });
  expect(stdout).toMatch(/^\| `stat` \| Stat a file \| [\d.,]+ ms \|/m);
});
