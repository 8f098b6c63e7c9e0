import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { messageOf, systemCodeOf } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import { type Address, hostInUrl } from '../../settings/http.js';
import { SettingsError } from '../../settings/settings-error.js';
import type { ServerFactory } from '../server.js';
import { type Access, checkRequest, type Refusal } from './check-request.js';
import type { Endpoint } from './endpoint.js';

export type HttpOptions = Address & Access;

/** Stateless Streamable HTTP at `/mcp`: no session is kept, so none leaks or is lost in a restart. */
export async function listenOnHttp(
  factory: ServerFactory,
  options: HttpOptions,
  log: Log,
): Promise<Endpoint> {
  const limits = {
    maxRequestBodySize: options.maxBytes,
    // The message could quote the request.
    onerror: (error: Error) => log.debug('transport_error', { type: error.name }),
  };
  const mcp = createMcpHandler(factory, limits);
  const serveMcp = toNodeHandler(mcp, limits);

  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    // Once closing has begun, a connection must not idle on after its last answer.
    response.on('close', () => server.listening || server.closeIdleConnections());
    const path = request.url?.split('?')[0];
    if (path === '/healthz') {
      response.writeHead(200, { 'content-type': 'text/plain' }).end('ok\n');
      return;
    }
    const refusal =
      path === '/mcp' || path === '/mcp/' ? checkRequest(request.headers, options) : NOT_FOUND;
    if (refusal) {
      log.debug('http_refused', { status: refusal.status });
      refuse(response, refusal);
    } else {
      serveMcp(request, response).catch(() => response.destroy());
    }
  });
  const port = await bind(server, options);

  return {
    fields: {
      transport: 'http',
      url: `http://${hostInUrl(options.host)}:${port}/mcp`,
      auth: options.key !== undefined,
    },
    ended: new Promise(() => {}),
    async close() {
      const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await once(server.close(), 'close');
      clearTimeout(deadline);
      await mcp.close();
    },
  };
}

/** Longer than clients and proxies keep an idle connection, so none reuses one as we close it. */
const KEEP_ALIVE_MS = 120_000;

/** How long calls in flight may take to finish. Docker kills a container after ten seconds. */
const GRACE_MS = 5000;

const NOT_FOUND: Refusal = { status: 404, message: 'MCP is served at /mcp.' };

function refuse(response: ServerResponse, { status, message, headers }: Refusal): void {
  response
    .writeHead(status, { 'content-type': 'application/json', ...headers })
    .end(JSON.stringify({ jsonrpc: '2.0', id: null, error: { code: -32_000, message } }));
}

async function bind(server: Server, { host, port }: Address): Promise<number> {
  try {
    await once(server.listen(port, host), 'listening');
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const cause = BIND_FAILURES[systemCodeOf(error) ?? ''] ?? messageOf(error);
    throw new SettingsError(`--http ${hostInUrl(host)}:${port}: ${cause}.`);
  }
}

const BIND_FAILURES: Readonly<Record<string, string>> = {
  EADDRINUSE: 'another program uses this port',
  EACCES: 'this user may not use this port',
  EADDRNOTAVAIL: 'this machine has no such address',
};
