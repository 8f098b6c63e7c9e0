import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { limitExchanges } from '../../../mcp/transports/limit-exchanges.js';
import { listenOnLoopback } from '../../support/listen.js';

const SILENCE_MS = 50;

async function setUp() {
  const limits = limitExchanges(SILENCE_MS);
  const server = createServer((request, response) => {
    void limits.admit(request, response).then(() => server.emit('admitted', request, response));
  });
  const port = await listenOnLoopback(server);
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());

  async function send(head: string) {
    socket.write(`${head}\r\nhost: a\r\n\r\n`);
    const [request, response] = (await once(server, 'admitted')) as [
      IncomingMessage,
      ServerResponse,
    ];
    request.resume();
    return response;
  }
  return { socket, send, limits };
}

test('a client that stops reading its reply is dropped', async () => {
  const response = await (await setUp()).send('GET / HTTP/1.1');
  response.write(Buffer.alloc(2 ** 25));
  await once(response, 'close');
  expect(response.destroyed).toBe(true);
});

test('a client that stops sending its body is dropped', async () => {
  const response = await (await setUp()).send('POST / HTTP/1.1\r\ncontent-length: 9');
  await once(response, 'close');
  expect(response.destroyed).toBe(true);
});

test('a call that is still at work may be silent', async () => {
  const { socket, send } = await setUp();
  const response = await send('GET / HTTP/1.1');
  await once(response, 'timeout');
  response.end('late');
  expect(String(await once(socket, 'data'))).toContain('late');
});

test('a request that waits behind another is let go when the connection is lost', async () => {
  const { socket, send, limits } = await setUp();
  await send('GET / HTTP/1.1');
  (await send('GET / HTTP/1.1')).end('waiting');
  expect(limits.unsentBytes()).toBeGreaterThan(0);
  socket.destroy();
  await expect.poll(limits.unsentBytes).toBe(0);
});
