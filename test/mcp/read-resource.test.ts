import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';

test('the template reads a file under the path policy, and every read is audited', async () => {
  const root = scratch({ 'sub/a#1.txt': 'text', '.env': 'KEY=1', 'long.txt': '1\n2\n3\n' });
  const server = await startServer([`docs=${root}`], { env: { SERVERFS_MAX_READ_LINES: '2' } });
  const { client } = server;
  const read = (uri: string) => client.readResource({ uri });

  expect((await client.listResources()).resources).toEqual([]);
  expect((await client.listResourceTemplates()).resourceTemplates).toMatchObject([
    { name: 'ServerFS file', uriTemplate: 'serverfs://{workdir}/{path}', mimeType: 'text/plain' },
  ]);
  for (const uri of ['serverfs://docs/sub%2Fa%231.txt', 'serverfs://docs/sub/a%231.txt']) {
    expect((await read(uri)).contents).toEqual([{ uri, mimeType: 'text/plain', text: 'text' }]);
  }
  for (const [uri, code] of Object.entries({
    'serverfs://docs/../x': 'PATH_OUTSIDE_WORKDIR',
    'serverfs://docs/%2Eenv': 'HIDDEN_PATH_NOT_ALLOWED',
    'serverfs://docs/gone': 'PATH_NOT_FOUND',
    'serverfs://docs/long.txt': 'RESOURCE_TOO_LARGE',
    'serverfs://docs/100%': 'INVALID_REQUEST',
    'file:///docs/a': 'INVALID_REQUEST',
  })) {
    await expect(read(uri)).rejects.toThrow(`-32602: ${code}: `);
  }

  await server.close();
  const audits = server.logs.filter(({ event }) => event === 'resource_read');
  expect(audits).toHaveLength(8);
  expect(audits[0]).toMatchObject({
    success: true,
    workdir: 'docs',
    path: 'sub/a#1.txt',
    bytes_returned: 4,
  });
  expect(audits[3]).toMatchObject({
    success: false,
    path: '.env',
    error_code: 'HIDDEN_PATH_NOT_ALLOWED',
  });
});
