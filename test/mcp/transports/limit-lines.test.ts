import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { limitLines } from '../../../mcp/transports/limit-lines.js';

async function run(input: string, maxBytes: number, chunkBytes: number) {
  const bytes = Buffer.from(input);
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, index) =>
    bytes.subarray(index * chunkBytes, (index + 1) * chunkBytes),
  );
  const skipped: unknown[] = [];
  const passed = await text(
    Readable.from(chunks).pipe(limitLines(maxBytes, (id) => skipped.push(id))),
  );
  return { passed, skipped };
}

test('exactly the lines that fit get through, however the stream is cut', async () => {
  const lines = fc.array(fc.stringMatching(/^[aé]{0,12}$/).map((line) => `${line}\n`));
  await fc.assert(
    fc.asyncProperty(lines, fc.integer({ min: 1, max: 40 }), async (all, chunkBytes) => {
      const fitting = all.filter((line) => Buffer.byteLength(line) <= 10);
      const { passed, skipped } = await run(all.join(''), 10, chunkBytes);
      expect(passed).toBe(fitting.join(''));
      expect(skipped).toHaveLength(all.length - fitting.length);
    }),
    { seed: 1 },
  );
});

const params = { id: 'inner', data: 'x'.repeat(5000), nested: { id: 99 } };

test.each([
  ['before', { jsonrpc: '2.0', id: 7, method: 'tools/call', params }, 7],
  ['after', { method: 'tools/call', params, id: 'call-1', jsonrpc: '2.0' }, 'call-1'],
  ['nowhere but inside', { method: 'notifications/x', params }, undefined],
])(
  "a skipped request's id is its own when one stands %s the parameters",
  async (_, message, id) => {
    expect(await run(`${JSON.stringify(message)}\r\n`, 1000, 300)).toEqual({
      passed: '',
      skipped: [id],
    });
  },
);
