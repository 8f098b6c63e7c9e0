import { setImmediate } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { toolCaller } from '../../support/mcp-client.js';
import { scratch } from '../../support/scratch.js';
import { MAIN } from '../../support/server-process.js';
import { startServer } from '../../support/start-server.js';

test("the SDK's own stdio transport negotiates the 2026 revision", async () => {
  const client = new Client(
    { name: 'test', version: '1' },
    { versionNegotiation: { mode: 'auto' } },
  );
  onTestFinished(() => client.close());
  const args = [MAIN, `docs=${scratch()}`];
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args,
      env: { HOME: scratch() },
      stderr: 'ignore',
    }),
  );
  expect(client.getNegotiatedProtocolVersion()).toBe('2026-07-28');
  expect(await toolCaller(client).call('list_workdirs')).toMatchObject({
    workdirs: [{ alias: 'docs' }],
  });
});

test('the server outlives an oversize request and lines that are not MCP, and ends with its stdin', async () => {
  const server = await startServer([`docs=${scratch()}`, '--write']);
  const huge = { workdir: 'docs', path: 'a', content: 'x'.repeat(5_000_000) };
  await expect(server.call('create_text_file', huge)).rejects.toThrow(
    /REQUEST_TOO_LARGE: .* 4194304 bytes/,
  );
  server.child.stdin.write('hello\n\n{"not":"json-rpc"}\n');
  expect(await server.call('list_directory', { workdir: 'docs' })).toMatchObject({ entries: [] });

  server.child.stdin.end();
  expect(await server.exited).toEqual({ code: 0, signal: null });
  expect(server.logs.at(-1)).toMatchObject({ event: 'shutdown', reason: 'client_closed' });
});

test('a client that never reads stderr, and then closes it, still gets its answers', async () => {
  const server = await startServer([`docs=${scratch()}`]);
  server.child.stderr.pause();
  // Each audit record holds the path, so these overfill the pipe.
  const args = { workdir: 'docs', path: 'long/'.repeat(800) };
  for (let call = 0; call < 150; call++) await server.fail('stat_file', args);
  server.child.stderr.destroy();
  await server.fail('stat_file', args);
  expect((await server.call('list_workdirs')).workdirs).toHaveLength(1);
});

test('a call that is under way when stdin ends still gets its reply', async () => {
  const server = await startServer([`docs=${scratch({ a: 'hit' })}`]);
  const reply = server.call('search_text', { workdir: 'docs', query: 'hit' });
  await setImmediate();
  server.child.stdin.end();
  expect(await reply).toMatchObject({ returned: 1 });
  expect(await server.exited).toEqual({ code: 0, signal: null });
});

test('a last request with no line ending is answered', async () => {
  const input = JSON.stringify({ jsonrpc: '2.0', id: 7, method: 'ping' });
  const options = { input, extendEnv: false, env: { HOME: scratch() } };
  const { stdout } = await execa(process.execPath, [MAIN, `docs=${scratch()}`], options);
  expect(JSON.parse(stdout)).toMatchObject({ id: 7, result: {} });
});
