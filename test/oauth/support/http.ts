import { once } from 'node:events';
import { request as plainRequest } from 'node:http';
import { request as tlsRequest } from 'node:https';
import { buffer } from 'node:stream/consumers';

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/** A `fetch` that sends every request to one loopback port, over TLS if given `ca`. It follows no redirect. */
export const fetchVia =
  (port: number, ca?: string): Fetch =>
  async (url, init) => {
    const sent = new Request(url, init);
    const body = Buffer.from(await sent.arrayBuffer());
    const { host, hostname, pathname, search } = new URL(url);
    const request = (ca ? tlsRequest : plainRequest)({
      host: '127.0.0.1',
      port,
      ca,
      servername: hostname,
      agent: false,
      method: sent.method,
      path: pathname + search,
      headers: { host, ...Object.fromEntries(sent.headers) },
    }).end(body);
    const [response] = await once(request, 'response');
    const headers = Object.entries<string[]>(response.headersDistinct).flatMap(([name, values]) =>
      values.map((value): [string, string] => [name, value]),
    );
    return new Response(await buffer(response), { status: response.statusCode, headers });
  };

/** Keeps cookies, and follows redirects for as long as they stay on `origin`. */
export function createBrowser(fetch: Fetch, origin: string) {
  const cookies = new Map<string, string>();

  async function visit(url: string, init: RequestInit = {}) {
    const cookie = [...cookies.values()].join('; ');
    const response = await fetch(url, {
      ...init,
      headers: { cookie, ...(init.headers as object) },
    });
    for (const line of response.headers.getSetCookie()) {
      cookies.set(line.split('=')[0]!, line.split(';')[0]!);
    }
    const location = response.headers.get('location');
    const next = location === null ? undefined : new URL(location, url);
    if (next?.origin === origin) return visit(next.href);
    const { status, headers } = response;
    return { url, status, headers, text: await response.text(), leftFor: next };
  }

  return {
    visit,
    submit: (url: string, fields: [string, string][], headers: object = { origin }) =>
      visit(url, { method: 'POST', body: new URLSearchParams(fields), headers: { ...headers } }),
  };
}
