import { EventEmitter, on, once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { MAX_CONCURRENT_FETCHES } from '../../ingress/server.js';
import { codeOf, startSidecar } from './sidecar.js';

const wanted = { download_url: 'https://files.test/file', max_bytes: 100 };

const post = (url: string, body: unknown, type = 'application/json') =>
  fetch(`${url}/fetch`, {
    method: 'POST',
    headers: { 'content-type': type },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });

const statusAndCode = async (response: Response) => [
  response.status,
  JSON.parse(await response.text()).code,
];

test('/healthz says ok, and other paths are not found', async () => {
  const { url } = await startSidecar();
  expect(await (await fetch(`${url}/healthz`)).text()).toBe('ok\n');
  expect(await statusAndCode(await fetch(`${url}/other`))).toEqual([404, 'NOT_FOUND']);
  expect(await statusAndCode(await fetch(`${url}/fetch`))).toEqual([404, 'NOT_FOUND']);
});

test('a file comes back as an octet stream of stated length', async () => {
  const { url } = await startSidecar();
  const response = await post(url, wanted, 'Application/JSON; charset=utf-8');
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': 'application/octet-stream',
    'content-length': '10',
  });
  expect(await response.text()).toBe('attachment');
});

test.each([
  ['another media type', 400, wanted, 'text/plain'],
  ['broken JSON', 400, '{"download_url"'],
  ['an array', 400, []],
  ['a missing limit', 400, { download_url: wanted.download_url }],
  ['a limit of zero', 400, { ...wanted, max_bytes: 0 }],
  ['a limit as text', 400, { ...wanted, max_bytes: '100' }],
  ['an empty body', 413, ''],
  ['an oversize body', 413, { ...wanted, download_url: 'x'.repeat(65_536) }],
])('%s is a bad request with status %i', async (_case, status, body, type?) => {
  const { url, network } = await startSidecar();
  const response = await post(url, body, type);
  expect(await statusAndCode(response)).toEqual([status, 'FILE_INGRESS_BAD_REQUEST']);
  expect(network.resolved).toEqual([]);
});

test.each([
  [{ download_url: 'https://other.test/' }, 400, 'FILE_INGRESS_HOST_NOT_ALLOWED'],
  [{ max_bytes: 1 }, 413, 'BINARY_PAYLOAD_TOO_LARGE'],
  [{ download_url: 'https://cdn.test/' }, 502, 'FILE_INGRESS_DNS_FAILED'],
])('%j is refused with %i and a code alone', async (change, status, code) => {
  const { url } = await startSidecar({
    resolve: async (host) => (host === 'files.test' ? ['11.0.0.1'] : []),
  });
  const response = await post(url, { ...wanted, ...change });
  expect([response.status, await response.json()]).toEqual([status, { code }]);
});

test('a fetch past the cap is refused at once, and a caller that leaves frees its place', async () => {
  const arrivals = new EventEmitter();
  const held = on(arrivals, 'request');
  const nextHeld = async (): Promise<ServerResponse> => (await held.next()).value[0];
  const { download } = await startSidecar({
    respond: (_request, response) => arrivals.emit('request', response),
  });

  const leaver = new AbortController();
  const leaving = download(undefined, leaver).catch((error) => error.name);
  const leaversDownload = await nextHeld();
  const staying = Array.from({ length: MAX_CONCURRENT_FETCHES - 1 }, () => download());
  const responses = await Promise.all(staying.map(nextHeld));
  expect(await codeOf(download())).toBe('FILE_INGRESS_UNAVAILABLE');

  leaver.abort();
  await once(leaversDownload, 'close');
  expect(await leaving).toBe('AbortError');

  staying.push(download());
  responses.push(await nextHeld());
  for (const response of responses) response.end('done');
  expect((await Promise.all(staying)).map(String)).toEqual(
    Array(MAX_CONCURRENT_FETCHES).fill('done'),
  );
});
