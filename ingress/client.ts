import { type IncomingMessage, request } from 'node:http';
import { z } from 'zod';
import { ServerFsError, systemCodeOf } from '../contract/errors.js';
import { parseJson } from '../wire/json.js';
import { type FetchRequest, isRefusalCode, MAX_REQUEST_BYTES, refusal } from './protocol.js';
import { readBody } from './read-body.js';

const MAX_REFUSAL_BYTES = 4096;

/** Has the sidecar download an attachment. No error repeats the URL, which is a credential. */
export async function fetchAttachment(
  ingress: { readonly url: string; readonly timeoutMs: number },
  downloadUrl: string,
  maxBytes: number,
  signal: AbortSignal,
): Promise<Buffer> {
  const wanted: FetchRequest = { download_url: downloadUrl, max_bytes: maxBytes };
  const body = JSON.stringify(wanted);
  // The sidecar would close the connection while we were still sending, which looks like an outage.
  if (Buffer.byteLength(body) > MAX_REQUEST_BYTES) throw refusal('FILE_INGRESS_BAD_REQUEST');

  const deadline = AbortSignal.timeout(Math.ceil(ingress.timeoutMs));
  let response: IncomingMessage | undefined;
  try {
    response = await post(
      new URL('/fetch', ingress.url),
      body,
      AbortSignal.any([signal, deadline]),
    );
    if (response.statusCode !== 200) throw await readRefusal(response);
    const bytes = await readBody(response, maxBytes);
    if (!bytes) throw refusal('BINARY_PAYLOAD_TOO_LARGE');
    return bytes;
  } catch (error) {
    if (error instanceof ServerFsError) throw error;
    signal.throwIfAborted();
    throw deadline.aborted ? timedOut(ingress.timeoutMs) : unreachable(error);
  } finally {
    response?.destroy();
  }
}

// Unlike `fetch`, `node:http` follows no redirect, and with no shared agent it takes no proxy.
const post = (url: URL, body: string, signal: AbortSignal): Promise<IncomingMessage> =>
  new Promise((resolve, reject) => {
    const headers = { 'content-type': 'application/json' };
    request(url, { method: 'POST', headers, agent: false, signal }, resolve)
      .on('error', reject)
      .end(body);
  });

async function readRefusal(response: IncomingMessage): Promise<ServerFsError> {
  const code = parseJson(refusalBody, await readBody(response, MAX_REFUSAL_BYTES))?.code;
  if (isRefusalCode(code)) return refusal(code);
  return new ServerFsError(
    'FILE_INGRESS_FAILED',
    `the sidecar answered with status ${response.statusCode}. The person at the server should check its address and its log.`,
  );
}

const refusalBody = z.object({ code: z.string() });

const timedOut = (timeoutMs: number): ServerFsError =>
  new ServerFsError(
    'FILE_INGRESS_UNAVAILABLE',
    `the attachment did not arrive within ${timeoutMs / 1000} s. Try again, or have SERVERFS_FILE_INGRESS_TIMEOUT_SECONDS raised.`,
  );

const unreachable = (error: unknown): ServerFsError =>
  new ServerFsError(
    'FILE_INGRESS_UNAVAILABLE',
    `the sidecar cannot be reached (${systemCodeOf(error) ?? 'no answer'}). The person at the server should start \`serverfs ingress\`, or Compose's file-ingress profile.`,
  );
