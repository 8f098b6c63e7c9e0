import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { ServerFsError } from '../contract/errors.js';
import type { IngressSettings } from '../settings/ingress.js';
import { parseJson } from '../wire/json.js';
import { download } from './download.js';
import type { Network } from './network.js';
import {
  type FetchRequest,
  fetchRequest,
  isRefusalCode,
  MAX_REQUEST_BYTES,
  REFUSALS,
  refusal,
} from './protocol.js';
import { readBody } from './read-body.js';

/** Each download holds its file in memory. The tunnel client sends no more calls than this at once. */
export const MAX_CONCURRENT_FETCHES = 10;

/** The sidecar, not yet listening. It logs no request, since a download URL is a credential. */
export function createIngressServer(settings: IngressSettings, network: Network): Server {
  let fetches = 0;

  async function serveFetch(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const closed = new AbortController();
    response.once('close', () => closed.abort());

    const body = await readBody(request, MAX_REQUEST_BYTES);
    if (!body?.length) return sendCode(response, 413, 'FILE_INGRESS_BAD_REQUEST');
    const wanted = parseRequest(request, body);
    if (fetches >= MAX_CONCURRENT_FETCHES) throw refusal('FILE_INGRESS_UNAVAILABLE');

    closed.signal.throwIfAborted();
    fetches++;
    closed.signal.addEventListener('abort', () => fetches--);
    const bytes = await download(wanted, settings, network, closed.signal);
    // A caller that stops reading must not count against the download limit for ever.
    response.setTimeout(settings.fetchTimeoutMs);
    send(response, 200, 'application/octet-stream', bytes);
  }

  return createServer((request, response) => {
    const route = `${request.method} ${request.url}`;
    if (route === 'GET /healthz') return send(response, 200, 'text/plain', 'ok\n');
    if (route !== 'POST /fetch') return sendCode(response, 404, 'NOT_FOUND');
    serveFetch(request, response).catch((error: unknown) => sendFailure(response, error));
  });
}

// The media type also keeps web pages out: a browser needs a CORS preflight to send it.
function parseRequest({ headers }: IncomingMessage, body: Buffer): FetchRequest {
  const isJson = /^application\/json\s*(;|$)/i.test(headers['content-type'] ?? '');
  const request = isJson && parseJson(fetchRequest, body);
  if (!request) throw refusal('FILE_INGRESS_BAD_REQUEST');
  return request;
}

function sendFailure(response: ServerResponse, error: unknown): void {
  const code = error instanceof ServerFsError ? error.code : undefined;
  if (isRefusalCode(code)) sendCode(response, REFUSALS[code].status, code);
  else sendCode(response, 500, 'FILE_INGRESS_FAILED');
}

const sendCode = (response: ServerResponse, status: number, code: string): void =>
  send(response, status, 'application/json', JSON.stringify({ code }));

function send(response: ServerResponse, status: number, type: string, body: string | Buffer): void {
  response.writeHead(status, { 'content-type': type, 'content-length': Buffer.byteLength(body) });
  response.end(body);
}
