import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { RequestListener } from 'node:http';
import { describe, expect, test } from 'vitest';
import { PUBLIC_ADDRESS } from '../support/loopback-network.js';
import { codeOf, startSidecar } from './sidecar.js';

test('an attachment arrives byte for byte, asked for by its signed URL and nothing else', async () => {
  const bytes = randomBytes(300_000);
  const { download, host } = await startSidecar({
    maxBytes: bytes.length,
    respond: (_request, response) => response.end(bytes),
  });
  const path = '/files/a%20b?se=2027-01-01T00%3A00%3A00Z&sig=x%2By%2Fz%3D';
  expect((await download(`https://files.test${path}`)).equals(bytes)).toBe(true);
  expect(host.requests.map(({ url, headers }) => ({ url, headers }))).toEqual([
    {
      url: path,
      headers: {
        host: 'files.test',
        'accept-encoding': 'identity',
        'user-agent': 'serverfs',
        connection: 'close',
      },
    },
  ]);
});

test('an empty attachment is a file too', async () => {
  const { download } = await startSidecar({ respond: (_request, response) => response.end() });
  expect(await download()).toHaveLength(0);
});

test('a refused URL or host is never looked up', async () => {
  const { download, network } = await startSidecar();
  expect(await codeOf(download('http://files.test/a'))).toBe('FILE_INGRESS_URL_NOT_ALLOWED');
  expect(await codeOf(download('https://other.test/a'))).toBe('FILE_INGRESS_HOST_NOT_ALLOWED');
  expect(network.resolved).toEqual([]);
});

describe('redirects', () => {
  const redirectTo =
    (location: string, status = 302): RequestListener =>
    ({ url }, response) =>
      url === '/file' ? response.writeHead(status, { location }).end() : response.end(`at ${url}`);

  test.each([301, 302, 303, 307, 308])('%i is followed to another allowed host', async (status) => {
    const { download, network } = await startSidecar({
      respond: redirectTo('https://cdn.test/moved', status),
    });
    expect(String(await download())).toBe('at /moved');
    expect(network.resolved).toEqual(['files.test', 'cdn.test']);
  });

  test.each([
    ['http://cdn.test/moved', 'FILE_INGRESS_URL_NOT_ALLOWED'],
    ['https://cdn.test:8443/moved', 'FILE_INGRESS_URL_NOT_ALLOWED'],
    ['//other.test/moved', 'FILE_INGRESS_HOST_NOT_ALLOWED'],
    ['https://127.0.0.1/moved', 'FILE_INGRESS_HOST_NOT_ALLOWED'],
    ['/same-host-now-private', 'FILE_INGRESS_ADDRESS_NOT_ALLOWED'],
  ])('one to %s is checked like the first URL', async (location, code) => {
    const answers = [[PUBLIC_ADDRESS], ['192.168.0.1']];
    const { download, network } = await startSidecar({
      respond: redirectTo(location),
      resolve: async () => answers.shift()!,
    });
    expect(await codeOf(download())).toBe(code);
    expect(network.dialled).toHaveLength(1);
  });

  test('as many as the limit are followed, and no more', async () => {
    const { download } = await startSidecar({
      maxRedirects: 2,
      respond({ url }, response) {
        const left = Number(url!.slice(1));
        if (left === 0) response.end('arrived');
        else response.writeHead(302, { location: `/${left - 1}` }).end();
      },
    });
    expect(String(await download('https://files.test/2'))).toBe('arrived');
    expect(await codeOf(download('https://files.test/3'))).toBe('FILE_INGRESS_TOO_MANY_REDIRECTS');
  });
});

describe('size', () => {
  test('the smaller of the sidecar limit and the asked limit holds, to the byte', async () => {
    const { download } = await startSidecar({
      maxBytes: 1000,
      respond: ({ url }, response) => response.end(Buffer.alloc(Number(url!.slice(1)))),
    });
    const sized = (bytes: number, maxBytes: number) =>
      codeOf(download(`https://files.test/${bytes}`, { maxBytes }));
    expect(await sized(1000, 5000)).toBe('no error');
    expect(await sized(1001, 5000)).toBe('BINARY_PAYLOAD_TOO_LARGE');
    expect(await sized(10, 10)).toBe('no error');
    expect(await sized(11, 10)).toBe('BINARY_PAYLOAD_TOO_LARGE');
  });

  test.each<[string, RequestListener]>([
    ['declared', (_, response) => response.writeHead(200, { 'content-length': 1001 }).write('x')],
    ['streamed', (_, response) => response.write(Buffer.alloc(1001))],
  ])(
    'a %s size over the limit ends the download without waiting for the rest',
    async (_, respond) => {
      const { download, host } = await startSidecar({ maxBytes: 1000, respond });
      expect(await codeOf(download())).toBe('BINARY_PAYLOAD_TOO_LARGE');
      const { socket } = host.requests[0]!;
      if (!socket.closed) await once(socket, 'close');
    },
  );
});

describe('a download fails', () => {
  const raw =
    (text: string): RequestListener =>
    ({ socket }) =>
      socket.end(`HTTP/1.1 ${text}`);

  test.each<[string, RequestListener]>([
    ['on an expired link', (_, response) => response.writeHead(403).end('expired')],
    ['on partial content', (_, response) => response.writeHead(206).end('part')],
    ['on a redirect to nowhere', (_, response) => response.writeHead(302).end()],
    ['on a hang-up', ({ socket }) => socket.destroy()],
    ['on a protocol upgrade', raw('101 Go\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n')],
    ['when cut off before its length', raw('200 OK\r\ncontent-length: 9\r\n\r\nhalf')],
    ['when cut off between chunks', raw('200 OK\r\ntransfer-encoding: chunked\r\n\r\n1\r\na\r\n')],
    ['when nothing shows that it is whole', raw('200 OK\r\n\r\nperhaps half')],
  ])('%s', async (_case, respond) => {
    const { download, host } = await startSidecar({ respond });
    expect(await codeOf(download())).toBe('FILE_INGRESS_UPSTREAM_FAILED');
    expect(host.requests).toHaveLength(1);
  });

  test('at the deadline, although its bytes keep coming', async () => {
    const { download } = await startSidecar({
      fetchTimeoutMs: 500,
      maxBytes: 1_000_000,
      respond(_request, response) {
        const drip = setInterval(() => response.write('x'), 10);
        response.on('close', () => clearInterval(drip));
      },
    });
    await expect(download()).rejects.toMatchObject({ code: 'FILE_INGRESS_UPSTREAM_FAILED' });
  });
});
