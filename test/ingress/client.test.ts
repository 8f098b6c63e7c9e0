import { createServer, type RequestListener } from 'node:http';
import { expect, test } from 'vitest';
import { fetchAttachment } from '../../ingress/client.js';
import { listenOnLoopback } from '../support/listen.js';

/** The error of a fetch from something at the sidecar's address that answers with `respond`. */
async function failureFrom(
  respond: RequestListener,
  { timeoutMs = 60_000, query = 'SECRET' } = {},
) {
  const url = `http://127.0.0.1:${await listenOnLoopback(createServer(respond))}`;
  const { signal } = new AbortController();
  return fetchAttachment({ url, timeoutMs }, `https://files.test/a?${query}`, 10, signal).catch(
    (error) => error,
  );
}

test.each<[string, string, RequestListener]>([
  ['more bytes than were asked for', 'BINARY_PAYLOAD_TOO_LARGE', (_, r) => r.write('x'.repeat(11))],
  ['a page of HTML', 'FILE_INGRESS_FAILED', (_, r) => r.writeHead(500).end('<h1>Oops</h1>')],
  ['a foreign code', 'FILE_INGRESS_FAILED', (_, r) => r.writeHead(400).end('{"code":"toString"}')],
  ['a redirect', 'FILE_INGRESS_FAILED', (_, r) => r.writeHead(307, { location: '/fetch' }).end()],
  ['a hang-up', 'FILE_INGRESS_UNAVAILABLE', ({ socket }) => socket.destroy()],
  [
    'half a file',
    'FILE_INGRESS_UNAVAILABLE',
    ({ socket }) => socket.end('HTTP/1.1 200 OK\r\ncontent-length: 8\r\n\r\nhalf'),
  ],
])('%s from the sidecar is %s, and the URL is not repeated', async (_case, code, respond) => {
  const error = await failureFrom(respond);
  expect(error.code).toBe(code);
  expect(error.message).not.toMatch(/SECRET|files\.test/);
});

test('a sidecar that stalls is unavailable, and the error names the setting', async () => {
  expect(await failureFrom((_, response) => response.write('x'), { timeoutMs: 100 })).toMatchObject(
    {
      code: 'FILE_INGRESS_UNAVAILABLE',
      message: expect.stringContaining('SERVERFS_FILE_INGRESS_TIMEOUT_SECONDS'),
    },
  );
});

test('a URL too long for the sidecar is refused without being sent', async () => {
  const error = await failureFrom((_, response) => response.end(), { query: 'x'.repeat(65_536) });
  expect(error.code).toBe('FILE_INGRESS_BAD_REQUEST');
});
