import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineSplitter } from '../../wire/lines.js';

const LIMIT = 8;
// A carriage return, half of a character and a byte that is never UTF-8 must all pass unchanged.
const text = fc.array(fc.constantFrom(0x61, 0x0d, 0xc3, 0xa9, 0xff, 0), { maxLength: 12 });

test('lines come out byte for byte, and long ones are reported, however the stream is cut', () => {
  fc.assert(
    fc.property(fc.array(text), text, fc.integer({ min: 1, max: 30 }), (texts, last, size) => {
      const lines = texts.map((bytes) => Buffer.from([...bytes, 0x0a]));
      const rest = Buffer.from(last.slice(0, LIMIT));
      const stream = Buffer.concat([...lines, rest]);
      const splitter = new LineSplitter(LIMIT);
      const seen: unknown[] = [];
      for (let start = 0; start < stream.length; start += size) {
        for (const { kind, bytes } of splitter.split(stream.subarray(start, start + size))) {
          seen.push([kind, kind === 'tooLong' ? bytes.subarray(0, LIMIT + 1) : bytes]);
        }
      }
      expect(seen).toEqual(
        lines.flatMap((line) =>
          line.length <= LIMIT
            ? [['whole', line]]
            : [
                ['tooLong', line.subarray(0, LIMIT + 1)],
                ['skipped', line],
              ],
        ),
      );
      expect(splitter.flush()).toEqual(rest);
    }),
    { seed: 1 },
  );
});

test('a long line is reported before it ends, and only its last bytes are kept', () => {
  const splitter = new LineSplitter(LIMIT);
  const split = (chunk: string) => Array.from(splitter.split(Buffer.from(chunk)));
  expect(split('x'.repeat(LIMIT))).toEqual([]);
  expect(split('x')).toMatchObject([{ kind: 'tooLong' }]);
  expect(split('x'.repeat(100_000))).toEqual([]);
  expect(splitter.flush()).toHaveLength(0);
  expect(split('end\nnext\n').map(({ kind, bytes }) => [kind, String(bytes)])).toEqual([
    ['skipped', 'end\n'.padStart(512, 'x')],
    ['whole', 'next\n'],
  ]);
});
