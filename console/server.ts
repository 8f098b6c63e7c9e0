import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { isAllowedHost, matchesSecret } from '../wire/http-checks.js';
import { refusal, send } from './reply.js';
import { type ConsoleServices, createRoutes } from './routes.js';

export interface RunningConsole {
  /** It holds the token. */
  readonly url: string;
  close(): Promise<void>;
}

/**
 * Serves the page on loopback. The token is the first part of every path, since a cookie would also
 * go to every other server on loopback, such as one that a task runs.
 */
export async function startConsole(
  services: ConsoleServices,
  port: number,
): Promise<RunningConsole> {
  const token = randomBytes(24).toString('base64url');
  const serve = createRoutes(services, `/${token}`, {
    originOf: ({ headers }) => `http://${headers.host}`,
  });

  const server = createServer((request, response) => {
    if (!isAllowedHost(request.headers.host)) return send(response, WRONG_HOST);
    if (!matchesSecret(request.url?.split('/')[1] ?? '', token)) return send(response, NO_TOKEN);
    void serve(request, response);
  });
  await once(server.listen(port, HOST), 'listening');

  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}/${token}/`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

const HOST = '127.0.0.1';
const WRONG_HOST = refusal(421, 'The console answers only to 127.0.0.1 and localhost.');
const NO_TOKEN = refusal(
  403,
  'Open the address that `serverfs console` printed. It is new at each start.',
);
