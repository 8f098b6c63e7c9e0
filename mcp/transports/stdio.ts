import { finished } from 'node:stream/promises';
import { ProtocolErrorCode } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Log } from '../../contract/log.js';
import { tooLarge } from '../message-limit.js';
import type { ServerFactory } from '../server.js';
import type { Endpoint } from './endpoint.js';
import { limitLines } from './limit-lines.js';
import { RequestTrackingTransport } from './request-tracking-transport.js';

/** For the calls that are under way when stdin ends. A signal cuts it short. */
const GRACE_MS = 5000;

/** Serves one client until it closes stdin, or stops reading stdout. */
export function listenOnStdio(factory: ServerFactory, maxBytes: number, log: Log): Endpoint {
  const input = limitLines(maxBytes, (id) => {
    log.warn('request_too_large', { max_bytes: maxBytes });
    const error = { code: ProtocolErrorCode.InvalidRequest, message: tooLarge(maxBytes) };
    transport.send({ jsonrpc: '2.0', id, error }).catch(() => {});
  });
  // A client that dies with our output unread resets the socket instead of ending it.
  process.stdin.on('error', () => input.end());
  const transport = new RequestTrackingTransport(
    process.stdin.pipe(input, { end: false }),
    process.stdout,
  );
  // Whoever pipes requests in ends stdin at once, perhaps in mid-line, and still wants the replies.
  process.stdin.on('end', () =>
    input.write('\n', () => void transport.answered(GRACE_MS).then(() => input.end())),
  );
  const whenSent = (id: unknown): Promise<void> | undefined => transport.whenSent(id);
  const connection = serveStdio(({ era }) => factory(undefined, { era, whenSent }), {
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
