import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { toolCaller } from '../support/mcp-client.js';
import { scratch } from '../support/scratch.js';
import { INSTALL_TIMEOUT_MS } from './support/checkout.js';
import { codexEnvironment, readWithCodex } from './support/codex.js';
import { gitUrl, install, pack } from './support/install.js';

test('the tarball holds the build and nothing else of the checkout', async () => {
  const { paths } = await pack();
  expect(paths).toEqual(
    expect.arrayContaining(['package.json', 'dist/cli/main.js', 'dist/linux/guard/main.js']),
  );
  const belongs = /^(?:package\.json|README\.md|LICENSE|dist\/(?!test\/|bench\/|scripts\/).+)$/;
  expect(paths.filter((path) => !belongs.test(path))).toEqual([]);
});

test.each([
  ['a tarball', async () => (await pack()).tarball],
  ['a git URL', gitUrl],
])(
  'installed from %s, serverfs serves files and runs a Codex task',
  { timeout: INSTALL_TIMEOUT_MS },
  async (_source, makeSpec) => {
    const command = await install(await makeSpec(), 'serverfs');
    const folder = scratch({ 'todo.txt': 'water the plants\n' });
    const client = new Client({ name: 'install-test', version: '1' });
    onTestFinished(() => client.close());
    await client.connect(
      new StdioClientTransport({
        command,
        args: [`notes=${folder}`, '--write', '--agents', 'codex'],
        env: await codexEnvironment(),
        cwd: '/',
      }),
    );
    const tools = toolCaller(client);

    await tools.call('create_text_file', { workdir: 'notes', path: 'new.txt', content: 'a fern' });
    expect(await tools.call('search_text', { workdir: 'notes', query: 'plants' })).toMatchObject({
      matches: [{ path: 'todo.txt', line: 1 }],
    });
    expect(await readWithCodex(tools, 'notes', 'new.txt')).toMatchObject({
      status: 'succeeded',
      final_response: expect.stringContaining('a fern'),
    });
  },
);
