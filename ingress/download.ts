import { get, type IncomingMessage } from 'node:http';
import type { TLSSocket } from 'node:tls';
import { ServerFsError } from '../contract/errors.js';
import type { IngressSettings } from '../settings/ingress.js';
import { checkUrl } from './check-url.js';
import { connectToPublicHost } from './connect.js';
import type { Network } from './network.js';
import { type FetchRequest, refusal } from './protocol.js';
import { readBody } from './read-body.js';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** Downloads the whole file, or throws. One deadline covers every look-up, redirect and byte. */
export async function download(
  request: FetchRequest,
  settings: IngressSettings,
  network: Network,
  callerGone: AbortSignal,
): Promise<Buffer> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), settings.fetchTimeoutMs);
  try {
    const signal = AbortSignal.any([callerGone, deadline.signal]);
    return await followRedirects(request, settings, network, signal);
  } catch (error) {
    throw error instanceof ServerFsError ? error : refusal('FILE_INGRESS_UPSTREAM_FAILED');
  } finally {
    clearTimeout(timer);
  }
}

async function followRedirects(
  request: FetchRequest,
  { hosts, maxBytes, maxRedirects, fetchTimeoutMs: timeoutMs }: IngressSettings,
  network: Network,
  signal: AbortSignal,
): Promise<Buffer> {
  let url = checkUrl(request.download_url, hosts);
  for (let redirects = 0; ; redirects++) {
    const socket = await connectToPublicHost(network, url.hostname, { timeoutMs, signal });
    try {
      const response = await getOver(socket, url, signal);
      const { location } = response.headers;
      if (!REDIRECTS.has(response.statusCode ?? 0) || !location) {
        return await readFile(response, Math.min(request.max_bytes, maxBytes));
      }
      if (redirects === maxRedirects) throw refusal('FILE_INGRESS_TOO_MANY_REDIRECTS');
      url = checkUrl(location, hosts, url);
    } finally {
      socket.destroy();
    }
  }
}

// The request is given no host of its own, so it can only use the socket that was checked.
const getOver = (socket: TLSSocket, url: URL, signal: AbortSignal): Promise<IncomingMessage> =>
  new Promise((resolve, reject) => {
    const headers = { host: url.host, 'accept-encoding': 'identity', 'user-agent': 'serverfs' };
    get(
      { createConnection: () => socket, path: url.pathname + url.search, headers, signal },
      resolve,
    )
      .on('error', reject)
      // An unrequested protocol upgrade closes the request with neither a response nor an error.
      .on('close', () => reject(new Error('closed without a response')));
  });

async function readFile(response: IncomingMessage, maxBytes: number): Promise<Buffer> {
  if (response.statusCode !== 200 || !marksItsEnd(response)) {
    throw refusal('FILE_INGRESS_UPSTREAM_FAILED');
  }
  const bytes = await readBody(response, maxBytes);
  if (!bytes) throw refusal('BINARY_PAYLOAD_TOO_LARGE');
  return bytes;
}

// Without a length or chunks, a body that was cut off cannot be told from a whole one.
const marksItsEnd = ({ headers }: IncomingMessage): boolean =>
  headers['content-length'] !== undefined ||
  headers['transfer-encoding']?.toLowerCase() === 'chunked';
