import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished } from 'vitest';
import { toolCaller } from '../../support/mcp-client.js';
import { scratch } from '../../support/scratch.js';
import { codexEnvironment, readWithCodex } from './codex.js';

/** Uses each native part of an installed `serverfs`: system calls, ripgrep, SQLite and the guard. */
export async function expectFilesAndCodexWork(command: string) {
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
}
