import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findExact } from '../../../files/text/occurrences.js';

test('finds what a plain search finds, in text that repeats itself', () => {
  const repeating = (maxLength: number) =>
    fc.string({
      unit: fc.constantFrom('a', 'b', 'ab'.repeat(9), 'a'.repeat(17)),
      minLength: 1,
      maxLength,
    });
  fc.assert(
    fc.property(repeating(40), repeating(4), (text, wanted) => {
      const plain = [...text.matchAll(new RegExp(wanted, 'g'))].map(({ index }) => index);
      expect([...findExact(text, wanted)].map(({ start }) => start)).toEqual(plain);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
