import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sortByBytes } from '../../files/order.js';

test('names are sorted as their bytes are', () => {
  const names = fc.array(fc.string({ unit: fc.constantFrom('a', 'B', '/', 'é', '\uFF5E', '😀') }));
  fc.assert(
    fc.property(names, (all) => {
      const sorted = all.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
      expect(sortByBytes(all)).toEqual(sorted);
    }),
    { seed: 5 },
  );
});
