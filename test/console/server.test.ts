import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type IncomingMessage, type RequestOptions, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CHART_NAMES } from '../../console/charts/charts.js';
import { METHODS } from '../../contract/methods.js';
import { type ServerProcess, spawnServerFs } from '../support/server-process.js';
import { runServerFs, startServerFs } from '../support/start-server.js';
import { addressOf, startWatchedBridge } from './fixtures.js';

// One console for the file. Each test starts its own Bridge, so each also finds a restarted one.
const root = mkdtempSync(join(tmpdir(), 'serverfs-'));
let server: ServerProcess;
let url: URL;

beforeAll(async () => {
  server = spawnServerFs(['console', '--state-dir', join(root, 'state')]);
  url = new URL(await addressOf(server));
});

afterAll(async () => {
  await server.stop();
  rmSync(root, { recursive: true });
});

/** Unlike `fetch`, this sends a path and a Host exactly as they are given. */
async function get(path: string, options: RequestOptions = {}) {
  const sent = request(url, { path: `${url.pathname}${path}`, ...options }).end();
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

const call = (method: string, params: object = {}, options?: RequestOptions) =>
  get(`bridge/${method}?params=${encodeURIComponent(JSON.stringify(params))}`, options);

test('the page comes under a policy that allows nothing inline and no other host', async () => {
  const { status, headers, body } = await get('');
  const policy = String(headers['content-security-policy']);
  expect(status).toBe(200);
  expect(body).toContain('<title>ServerFS console</title>');
  expect(policy).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self';/);
  expect(policy).not.toMatch(/unsafe|\*|:/);
  expect(headers).toMatchObject({ 'referrer-policy': 'no-referrer', 'cache-control': 'no-store' });
});

test('an address that lost its last slash gets it back', async () => {
  expect(await get('', { path: url.pathname.slice(0, -1) })).toMatchObject({
    status: 307,
    headers: { location: url.pathname },
  });
});

test.each(['/', '/main.js', '/bridge/task.list', `/${'x'.repeat(32)}/`, '//'])(
  '%s has no token, and is refused',
  async (path) => {
    const { status, body } = await get('', { path });
    expect(status).toBe(403);
    expect(body).toContain('the address that `serverfs console` printed');
  },
);

test.each([
  ['localhost:9000', 200],
  ['[::1]', 200],
  ['console.example', 421],
  ['127.0.0.1.example', 421],
  ['localhost@console.example', 421],
])('with the token and the Host %s, the status is %i', async (host, status) => {
  expect(await get('', { headers: { host } })).toMatchObject({ status });
});

test.each(['../server.js', '..%2Fserver.js', 'test-paths/constructor', 'missing.js'])(
  '%s is not part of the page',
  async (path) => {
    const { status, body } = await get(path);
    expect(status).not.toBe(200);
    expect(body).not.toContain('import');
  },
);

test('without a Bridge it serves charts and test paths, and says how to start one', async () => {
  expect(JSON.parse((await get('drawings.json')).body)).toHaveLength(CHART_NAMES.length);
  expect(JSON.parse((await get('test-paths/recovery')).body)[0].at(-1).states).toEqual(['done']);
  expect(await call('bridge.inspect')).toMatchObject({
    status: 502,
    body: expect.stringContaining('Start one with `serverfs bridge`'),
  });
});

test('only the reading methods reach the Bridge, and only by GET', async () => {
  const bridge = await startWatchedBridge(root);
  const { task_id } = await bridge.complete('done');
  const allowed: string[] = [];
  for (const method of Object.keys(METHODS)) {
    const isOfTask = method.startsWith('task.') && method !== 'task.list';
    const { status } = await call(method, isOfTask ? { task_id } : {});
    if (status !== 403) allowed.push(`${method} ${status}`);
  }
  const reads = [
    'task.get',
    'task.events',
    'task.result.read',
    'task.list',
    'task.diff',
    'task.path',
    'bridge.workdirs',
    'bridge.inspect',
  ];

  expect(
    await call('task.list', {}, { method: 'POST', headers: { origin: url.origin } }),
  ).toMatchObject({ status: 405 });
  expect(allowed).toEqual(reads.map((method) => `${method} 200`));
  expect(bridge.calls.map(({ method }) => method)).toEqual(reads);
});

test("a press needs the page's own origin, and can start nothing", async () => {
  const bridge = await startWatchedBridge(root);
  const { id } = await bridge.run();
  const press = async (method: string, origin: string) => {
    const body = JSON.stringify({ method, params: { task_id: id }, seen: '' });
    return (await fetch(`${url.href}press`, { method: 'POST', body, headers: { origin } })).status;
  };
  expect(await press('task.cancel', 'http://127.0.0.1:1')).toBe(403);
  expect(await press('task.submit', url.origin)).toBe(400);
  expect(bridge.calls).toEqual([]);
  expect(await press('task.cancel', url.origin)).toBe(200);
  expect((await bridge.get(id)).status).toBe('cancelled');
});

test('bad parameters and an unknown task are named', async () => {
  await startWatchedBridge(root);
  expect(await get('bridge/task.get?params={')).toMatchObject({ status: 400 });
  expect(await call('task.get')).toMatchObject({ status: 400, body: 'task_id: is required' });
  expect(await call('task.get', { task_id: 'agt_0' })).toMatchObject({ status: 404 });
});

test('a wait on the Bridge ends when the page that asked for it goes away', async () => {
  const bridge = await startWatchedBridge(root);
  const { version } = JSON.parse((await call('bridge.inspect')).body);
  const page = new AbortController();
  const params = { after_version: version, wait_seconds: 45 };
  const waiting = call('bridge.inspect', params, { signal: page.signal });
  await bridge.untilWatched();
  page.abort();

  await expect(waiting).rejects.toThrow('aborted');
  await bridge.untilLeftAlone();
  expect(bridge.calls).toHaveLength(2);
  // Well short of the wait, so that it cannot have run out by itself.
}, 30_000);

test('each start has its own token on 127.0.0.1, and a signal ends it cleanly', async () => {
  const second = startServerFs(['console']);
  const other = new URL(await addressOf(second));
  expect(other.href).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\w-]{32}\/$/);
  expect(await get('', { path: other.pathname })).toMatchObject({ status: 403 });
  expect(await second.stop()).toEqual({ code: 0, signal: null });
});

test('a port that is taken is named', async () => {
  expect(await runServerFs(['console', '--port', url.port])).toMatchObject({
    code: 2,
    lines: [expect.stringMatching(/^serverfs: --port: .*already in use/)],
  });
});
