import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { connectOverHttp, toolCaller } from '../../support/mcp-client.js';
import { scratch } from '../../support/scratch.js';
import { type ServerProcess, spawnServerFs } from '../../support/server-process.js';
import { runServerFs, startServerFs } from '../../support/start-server.js';

const PING = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' });
const JSON_HEADERS = {
  'content-type': 'application/json',
  accept: 'application/json, text/event-stream',
};

const urlOf = async (server: ServerProcess) => String((await server.waitForLog('startup')).url);

/** With `node:http`, since `fetch` lets nobody set Host. */
function open(url: string | URL, headers = {}, method = 'POST') {
  const outgoing = request(url, { method, headers: { ...JSON_HEADERS, ...headers } });
  const reply = once(outgoing, 'response').then(async ([response]: IncomingMessage[]) => ({
    status: response!.statusCode,
    headers: response!.headers,
    body: await text(response!),
  }));
  return { outgoing, reply };
}

function send(url: string | URL, headers = {}, method = 'POST') {
  const { outgoing, reply } = open(url, headers, method);
  outgoing.end(method === 'POST' ? PING : undefined);
  return reply;
}

describe('a server with a key', () => {
  const authorization = 'Bearer the-key';
  let server: ServerProcess;
  let url: string;

  beforeAll(async () => {
    const env = {
      SERVERFS_HTTP_API_KEY: 'the-key',
      SERVERFS_HTTP_ALLOWED_HOSTS: 'serverfs-mcp:8000, Files.example',
    };
    server = spawnServerFs(['--http', '0'], { env });
    url = await urlOf(server);
  });
  afterAll(() => server.stop());

  test('listens on loopback, and answers /healthz without a key', async () => {
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
    expect(await send(new URL('/healthz', url), {}, 'GET')).toMatchObject({
      status: 200,
      body: 'ok\n',
    });
  });

  test.each([
    [{ authorization: 'bearer the-key' }, 200],
    [{ authorization: 'Bearer the-ke' }, 401],
    [{ authorization: 'Bearer the-key2' }, 401],
    [{ authorization: 'the-key' }, 401],
    [{ authorization: '' }, 401],
    [{ host: 'localhost:1' }, 200],
    [{ host: 'serverfs-mcp:8000' }, 200],
    [{ host: 'FILES.example:8443' }, 200],
    [{ host: 'serverfs-mcp:8001' }, 421],
    [{ host: 'localhost.example' }, 421],
    [{ host: 'localhost:1', origin: 'http://localhost:1' }, 200],
    [{ host: 'localhost:1', origin: 'http://localhost:3000' }, 403],
    [{ host: 'serverfs-mcp:8000', origin: 'http://serverfs-mcp:8000' }, 403],
    [{ origin: 'https://page.example' }, 403],
    [{ origin: 'null' }, 403],
  ])('answers a request with %j with %i', async (headers, status) => {
    expect((await send(url, { authorization, ...headers })).status).toBe(status);
  });

  test('tells a wrong key from a missing one', async () => {
    expect((await send(url, { authorization: 'Bearer old' })).body).toContain('This key is wrong.');
    expect((await send(url)).body).not.toContain('wrong');
  });

  test('keeps no session, and serves no other path', async () => {
    expect((await send(url, { authorization })).headers).not.toHaveProperty('mcp-session-id');
    expect((await send(url, { authorization }, 'GET')).status).toBe(405);
    expect((await send(new URL('/other', url), { authorization })).status).toBe(404);
  });

  test('refuses an oversize body on its declared length, and carries on', async () => {
    const { outgoing, reply } = open(url, { authorization, 'content-length': 4_194_305 });
    outgoing.on('error', () => {}).flushHeaders();
    expect((await reply).status).toBe(413);
    expect((await send(url, { authorization })).status).toBe(200);
    expect(server.lines.join()).not.toContain('the-key');
  });

  test('lets a client finish sending an oversize body, so that it reads the refusal', async () => {
    const body = Buffer.alloc(9_000_000, ' ');
    const headers = { ...JSON_HEADERS, authorization };
    for (let attempt = 0; attempt < 10; attempt++) {
      const response = await fetch(url, { method: 'POST', headers, body });
      expect([response.status, await response.text()]).toEqual([
        413,
        expect.stringContaining('REQUEST_TOO_LARGE'),
      ]);
    }
  });
});

test('the key is made once and kept private, and a client carries on across a restart', async () => {
  const state = join(scratch(), 'state');
  const args = [`docs=${scratch()}`, '--state-dir', state, '--http'];
  const first = startServerFs([...args, '0']);
  const url = await urlOf(first);
  const file = join(state, 'http-api-key');
  const key = readFileSync(file, 'utf8').trim();
  expect([statSync(state).mode & 0o777, statSync(file).mode & 0o777]).toEqual([0o700, 0o600]);
  expect(key).toMatch(/^[\w-]{43}$/);
  expect(first.lines.join()).not.toContain(key);
  expect((await send(url)).status).toBe(401);

  const client = await connectOverHttp(url, key);
  onTestFinished(() => client.close());
  await first.stop();
  await urlOf(startServerFs([...args, new URL(url).port]));
  expect((await toolCaller(client).call('list_workdirs')).workdirs).toHaveLength(1);

  writeFileSync(file, '\n');
  expect(await runServerFs([...args, '0'])).toMatchObject({
    code: 2,
    lines: [expect.stringContaining(file)],
  });
});

test('with --no-auth no key is needed, and a request under way at SIGINT is still answered', async () => {
  const server = startServerFs(['--http', '0', '--no-auth']);
  const { outgoing, reply } = open(await urlOf(server), { expect: '100-continue' });
  await once(outgoing, 'continue');
  server.child.kill('SIGINT');
  await server.waitForLog('shutdown');
  outgoing.end(PING);
  expect(await reply).toMatchObject({ status: 200, body: expect.stringContaining('"result":{}') });
  expect(await server.exited).toEqual({ code: 0, signal: null });
});
