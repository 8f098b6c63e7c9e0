import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FirstInOrder } from '../../files/first-in-order.js';
import { Pacer } from '../../files/pacer.js';

test('FirstInOrder gives what sorting everything by code point would', async () => {
  const names = fc.array(fc.string({ unit: fc.constantFrom('a', 'B', '/', 'é', '\uFF5E', '😀') }), {
    size: '+1',
  });
  await fc.assert(
    fc.asyncProperty(
      names,
      fc.nat(20),
      fc.integer({ min: 1, max: 20 }),
      async (all, offset, limit) => {
        const first = new FirstInOrder(offset + limit);
        for (const name of all) first.add(name);
        const sorted = all.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
        expect(await first.drain(new Pacer(), offset)).toEqual(
          sorted.slice(offset, offset + limit),
        );
        expect(first.overflowed).toBe(all.length > offset + limit);
      },
    ),
    { seed: 5 },
  );
});
