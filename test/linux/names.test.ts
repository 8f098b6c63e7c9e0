import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pathBytes, spellPath } from '../../linux/names.js';

const pieces = ['a', '.', '/', 'é', '😀', '\uFFFD', 'xE9', 'xEF', 'x2E', '\uFFFDxC3', '\uFFFDxA9'];
const piece = fc.oneof(
  fc.constantFrom(...pieces).map((text) => Buffer.from(text)),
  fc.integer({ min: 0x80, max: 0xff }).map((byte) => Buffer.of(byte)),
);

test('any bytes come back from their spelling, which survives UTF-8', () => {
  fc.assert(
    fc.property(fc.array(piece), (parts) => {
      const bytes = Buffer.concat(parts);
      expect(pathBytes(Buffer.from(spellPath(bytes)).toString())).toEqual(bytes);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each(['café', 'D\uFFFDCEMBRE', 'a\\xE9', 'a%E9', '\uFFFDx2Eenv'])(
  '%s is spelled as itself',
  (name) => expect(spellPath(Buffer.from(name))).toBe(name),
);

test('escapes that spell a valid character are no second name for it', () => {
  const typed = 'caf\uFFFDxC3\uFFFDxA9';
  expect(pathBytes(typed)).toEqual(Buffer.from(typed));
});
