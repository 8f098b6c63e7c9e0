import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DiffMaker } from '../../../files/text/diff.js';

test('a diff turns the old text into the new, wherever in a long file the change is', async () => {
  const few = fc.string({ unit: fc.constantFrom('a', 'b', '\n', 'a\n') });
  const many = fc.nat(300).map((n) => Array.from({ length: n }, (_, line) => `${line}\n`).join(''));
  await fc.assert(
    fc.asyncProperty(many, few, few, many, few, async (head, old, changed, tail, last) => {
      const [before, after] = [old, changed].map((middle) => head + middle + tail + last);
      const { diff, diff_truncated } = await new DiffMaker().diff('f', before, after);
      expect([applyPatch(before, diff), diff_truncated]).toEqual([after, false]);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('lines are numbered from the start of the file', async () => {
  const head = 'same\n'.repeat(500_000);
  const { diff } = await new DiffMaker().diff('f', `${head}a\n`, `${head}b\n`);
  expect(diff).toContain('@@ -499998,4 +499998,4 @@\n same\n same\n same\n-a\n+b\n');
});

test('the diffs of one reply share its size, and each says if it was cut', async () => {
  const diffs = new DiffMaker();
  const make = () => diffs.diff('f', 'a\n', `${'b'.repeat(10_000)}\n`);
  const [first, second] = [await make(), await make()];
  expect([first.diff_truncated, second.diff_truncated]).toEqual([false, true]);
  expect(second.diff).toMatch(/\n-a\n$/);
});
