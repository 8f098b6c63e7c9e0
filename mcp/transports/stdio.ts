import { finished } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import { type JSONRPCMessage, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Log } from '../../contract/log.js';
import { tooLarge } from '../message-limit.js';
import type { ServerFactory } from '../server.js';
import type { Endpoint } from './endpoint.js';
import { limitLines } from './limit-lines.js';

/** Serves one client until it closes stdin, or stops reading stdout. */
export function listenOnStdio(factory: ServerFactory, maxBytes: number, log: Log): Endpoint {
  const input = limitLines(maxBytes, (id) => {
    log.warn('request_too_large', { max_bytes: maxBytes });
    const error = { code: ProtocolErrorCode.InvalidRequest, message: tooLarge(maxBytes) };
    transport.send({ jsonrpc: '2.0', id, error }).catch(() => {});
  });
  // A client that dies with our output unread resets the socket instead of ending it.
  process.stdin.on('error', () => input.end());
  // Each reply that waits for a slow reader adds its listeners.
  process.stdout.setMaxListeners(0);
  // The SDK's own limit would end the connection, and with it every hosted task.
  const transport = new AnsweringTransport(
    process.stdin.pipe(input, { end: false }),
    process.stdout,
    {
      maxBufferSize: Number.POSITIVE_INFINITY,
    },
  );
  // Whoever pipes requests in ends stdin at once, perhaps in mid-line, and still wants the replies.
  process.stdin.on('end', () =>
    input.write('\n', () => void transport.answered().then(() => input.end())),
  );
  const connection = serveStdio(() => factory(undefined, () => process.stdout.writableLength), {
    transport,
    // The message could quote the request.
    onerror: (error) => log.debug('transport_error', { type: error.name }),
  });
  const hungUp = (): string => 'client_closed';
  return {
    fields: { transport: 'stdio' },
    ended: Promise.race([finished(input), finished(process.stdout)]).then(hungUp, hungUp),
    async close() {
      await connection.close();
      process.stdin.destroy();
    },
  };
}

/** For the calls that are under way when stdin ends. A signal cuts it short. */
const GRACE_MS = 5000;

/** Knows which requests still lack an answer. The SDK drops those when its input ends. */
class AnsweringTransport extends StdioServerTransport {
  readonly #open = new Set<unknown>();

  override start(): Promise<void> {
    const deliver = this.onmessage;
    this.onmessage = (message) => {
      if ('method' in message && 'id' in message) this.#open.add(message.id);
      else if ('method' in message && message.method === 'notifications/cancelled') {
        this.#open.delete(message.params?.requestId);
      }
      deliver?.(message);
    };
    return super.start();
  }

  override async send(message: JSONRPCMessage): Promise<void> {
    await super.send(message);
    if (!('method' in message)) this.#open.delete(message.id);
  }

  async answered(): Promise<void> {
    const deadline = performance.now() + GRACE_MS;
    const isBusy = (): boolean => this.#open.size > 0 || process.stdout.writableLength > 0;
    // The first wait lets the last lines that were read arrive here.
    do await setTimeout(10);
    while (isBusy() && performance.now() < deadline);
  }
}
