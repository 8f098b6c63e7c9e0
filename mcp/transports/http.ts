import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { messageOf, ServerFsError, systemCodeOf } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import { type Address, hostInUrl } from '../../settings/http.js';
import { SettingsError } from '../../settings/settings-error.js';
import type { ServerFactory } from '../server.js';
import { type Access, checkHost, checkRequest, type Refusal } from './check-request.js';
import type { Endpoint } from './endpoint.js';
import { limitExchanges } from './limit-exchanges.js';
import { askForScope, callerOf, toAuthInfo } from './step-up.js';

export interface HttpOptions extends Address, Access {
  /** Serves `/console`, and checks its own logins. */
  readonly serveConsole?: (request: IncomingMessage, response: ServerResponse) => Promise<void>;
}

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
  const { oauth } = options;
  const exchanges = limitExchanges();
  const mcp = createMcpHandler(
    ({ authInfo }) => factory(callerOf(authInfo), exchanges.unsentBytes),
    limits,
  );
  const fetch: typeof mcp.fetch = async (request, context) => {
    const caller = callerOf(context?.authInfo);
    const challenge = oauth && caller && (await askForScope(request, caller, oauth.tools, log));
    return challenge ?? mcp.fetch(request, context);
  };
  const serveMcp = toNodeHandler({ fetch }, limits);

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ''] = request.url?.split('?') ?? [];
    if (path === '/healthz') {
      response.writeHead(200, { 'content-type': 'text/plain' }).end('ok\n');
      return;
    }
    const servePage = oauth?.server.owns(path)
      ? oauth.server.serve.bind(oauth.server)
      : /^\/console(?:\/|$)/.test(path) && options.serveConsole;
    if (servePage) {
      const refusal = checkHost(request.headers, options);
      return refusal ? refuse(response, refusal, log) : servePage(request, response);
    }
    if (path !== '/mcp' && path !== '/mcp/') return refuse(response, NOT_FOUND, log);
    const verdict = checkRequest(path, request.headers, options);
    if ('status' in verdict) return refuse(response, verdict, log);
    const overload = await exchanges.admit(request, response);
    if (overload) return refuse(response, overload, log);
    const auth = verdict.caller && toAuthInfo(verdict.caller);
    return serveMcp(Object.assign(request, { auth }), response);
  }

  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    // Once closing has begun, a connection must not idle on after its last answer.
    response.on('close', () => server.listening || server.closeIdleConnections());
    route(request, response).catch((error: unknown) => {
      log.error('http_failed', {
        reason: error instanceof ServerFsError ? error.message : undefined,
      });
      if (response.headersSent) response.destroy();
      else refuse(response, FAILED, log);
    });
  });
  const port = await bind(server, options);

  return {
    fields: {
      transport: 'http',
      url: `http://${hostInUrl(options.host)}:${port}/mcp`,
      auth: options.key !== undefined,
      public_url: oauth?.server.url,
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
const FAILED: Refusal = { status: 500, message: 'The server failed. See its log.' };

function refuse(response: ServerResponse, { status, message, headers }: Refusal, log: Log): void {
  log.debug('http_refused', { status });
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
