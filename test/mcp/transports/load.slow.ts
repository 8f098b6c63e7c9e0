import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { HTTP_KEY } from '../../support/mcp-client.js';
import { scratch } from '../../support/scratch.js';
import { startServer, startServerFs } from '../../support/start-server.js';

const MIB = 2 ** 20;
const FILE = { workdir: 'w', path: 'large' };
/** Without a bound, each of these tests takes over 2 GiB. */
const MAX_MEMORY = 900 * MIB;

const serveArgs = () => [`w=${scratch({ large: Buffer.alloc(8 * MIB) })}`, '--binary', '--write'];

const callOf = (id: number, name: string, args: object) =>
  JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } });

const peakMemoryOf = ({ child }) =>
  1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))![1]);

function post(url: string, body: string | Buffer) {
  const headers = {
    authorization: `Bearer ${HTTP_KEY}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  };
  const sent = request(url, { method: 'POST', headers, agent: false }).on('error', () => {});
  onTestFinished(() => void sent.destroy());
  return sent.end(body);
}

test('300 clients that never read their downloads are refused, and hold up no other call', async () => {
  const server = await startServer(serveArgs(), { transport: 'http' });
  const stalled = Array.from({ length: 300 }, (_, id) =>
    post(server.url!, callOf(id, 'download_binary_file', FILE)).on('response', () => {}),
  );
  await server.waitForLog('tool_call', { error_code: 'RESOURCE_EXHAUSTED' });
  expect((await server.fail('download_binary_file', FILE)).code).toBe('RESOURCE_EXHAUSTED');
  expect(await server.call('stat_file', FILE)).toMatchObject({ size: 8 * MIB });
  expect(peakMemoryOf(server)).toBeLessThan(MAX_MEMORY);

  for (const each of stalled) each.destroy();
  await expect
    .poll(() => server.call('download_binary_file', FILE), { timeout: 20_000 })
    .toMatchObject({ size: 8 * MIB });
});

test('80 uploads at once all get their turn', async () => {
  const server = await startServer(serveArgs(), { transport: 'http' });
  const data_base64 = Buffer.alloc(8 * MIB).toString('base64');
  // One path for all keeps the disk small: all but the first find it taken.
  const body = Buffer.from(callOf(1, 'upload_binary_file', { ...FILE, path: 'new', data_base64 }));
  const statuses = Array.from({ length: 80 }, async () => {
    const [response] = await once(post(server.url!, body), 'response');
    await once(response.resume(), 'end');
    return response.statusCode;
  });
  expect(new Set(await Promise.all(statuses))).toEqual(new Set([200]));
  expect(peakMemoryOf(server)).toBeLessThan(MAX_MEMORY);
});

test('a stdio client that asks for 300 downloads and reads late gets an answer to each', async () => {
  const server = startServerFs(serveArgs());
  for (let id = 0; id < 300; id++) {
    server.child.stdin.write(`${callOf(id, 'download_binary_file', FILE)}\n`);
  }
  await server.waitForLog('tool_call', { error_code: 'RESOURCE_EXHAUSTED' });
  expect(peakMemoryOf(server)).toBeLessThan(MAX_MEMORY);
  const ids = new Set();
  for await (const line of createInterface({ input: server.child.stdout })) {
    if (ids.add(JSON.parse(line).id).size === 300) break;
  }
  expect(ids.size).toBe(300);
});

test('20,000 requests piped in at once all succeed', async () => {
  const { child } = startServerFs(serveArgs());
  const calls = Array.from({ length: 20_000 }, (_, id) => `${callOf(id, 'stat_file', FILE)}\n`);
  child.stdin.end(calls.join(''));
  let successes = 0;
  for await (const line of createInterface({ input: child.stdout })) {
    if (JSON.parse(line).result.structuredContent) successes++;
  }
  expect(successes).toBe(20_000);
});
