import { createHash, randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { startServer } from '../../support/start-server.js';

const TRANSPORTS = ['stdio', 'http'] as const;
const PAIRS = TRANSPORTS.flatMap((transport) =>
  (['v1', 'v2', 'v2-2026'] as const).map((client) => ({ client, transport })),
);

test.each(PAIRS)('the $client client works over $transport', async (options) => {
  const server = await startServer([`Docs=${scratch({ 'a b/é.txt': 'text\n' })}`], options);
  const { client } = server;
  expect(client.getServerVersion()).toMatchObject({ name: 'ServerFS' });
  expect(client.getInstructions()).toContain('untrusted');

  const read = await server.raw('read_text_file', { workdir: 'Docs', path: 'a b/é.txt' });
  expect(read.structuredContent).toMatchObject({ content: 'text\n' });
  expect(JSON.parse(read.text)).toEqual(read.structuredContent);

  const failed = await server.raw('read_text_file', { workdir: 'Docs', path: 'gone' });
  expect(failed).toMatchObject({
    isError: true,
    text: expect.stringMatching(/^Error executing tool read_text_file: PATH_NOT_FOUND: /),
  });
  expect(failed).not.toHaveProperty('structuredContent');

  const { contents } = await client.readResource({ uri: 'serverfs://Docs/a%20b%2F%C3%A9.txt' });
  expect(contents).toMatchObject([{ mimeType: 'text/plain', text: 'text\n' }]);
  await expect(server.call('no_such_tool')).rejects.toThrow(/Unknown tool "no_such_tool"/);
  expect(await server.close()).toEqual({ code: 0, signal: null });
});

test.each(TRANSPORTS)(
  'exactly 8 MiB uploads over %s, and one byte more gets the size error',
  async (transport) => {
    const root = scratch();
    const server = await startServer([`docs=${root}`, '--write', '--binary'], { transport });
    const over = randomBytes(8_388_609);
    const exact = over.subarray(1);
    const upload = (path: string, bytes: Buffer) => ({
      workdir: 'docs',
      path,
      data_base64: bytes.toString('base64'),
    });

    expect((await server.fail('upload_binary_file', upload('over', over))).code).toBe(
      'BINARY_PAYLOAD_TOO_LARGE',
    );
    expect(existsSync(join(root, 'over'))).toBe(false);
    expect(await server.call('upload_binary_file', upload('exact', exact))).toMatchObject({
      bytes_written: 8_388_608,
      sha256: createHash('sha256').update(exact).digest('hex'),
    });
  },
);
