import { z } from 'zod';
import type { Bridge } from '../../contract/bridge.js';
import { type ErrorCode, messageOf, ServerFsError } from '../../contract/errors.js';
import { MAX_FRAME_BYTES } from '../../contract/limits.js';
import type { Log } from '../../contract/log.js';
import { isMethodName, METHODS } from '../../contract/methods.js';
import { parseInput } from '../../contract/parse-input.js';
import { PROTOCOL_VERSION } from '../../contract/versions.js';
import { decodeFrame, encodeFrame, isOversize } from './frames.js';

const identified = z.object({ request_id: z.string().min(1) });
const versioned = z.object({ protocol_version: z.int() });
const envelope = z.strictObject({
  ...identified.shape,
  ...versioned.shape,
  method: z.string().min(1),
  params: z.looseObject({}),
});

/** The frame that answers a request's frame. Never rejects. */
export async function replyTo(
  frame: Buffer,
  bridge: Bridge,
  log: Log,
  signal: AbortSignal,
): Promise<Buffer> {
  const request = decodeFrame(frame);
  const id = identified.safeParse(request).data?.request_id ?? null;
  try {
    const result = await dispatch(request, bridge, signal);
    return bounded(id, encodeFrame({ request_id: id, ok: true, result }));
  } catch (error) {
    if (error instanceof ServerFsError) return bounded(id, refusal(id, error.code, error.message));
    if (!signal.aborted) log.error('socket_call_crashed', { error: messageOf(error) });
    const message = 'the Bridge met an unexpected fault. Its log has the cause.';
    return bounded(id, refusal(id, 'BRIDGE_PROTOCOL_ERROR', message));
  }
}

export const refusal = (id: string | null, code: ErrorCode, message: string): Buffer =>
  encodeFrame({ request_id: id, ok: false, error: { code, message } });

function dispatch(request: unknown, bridge: Bridge, signal: AbortSignal): Promise<object> {
  if (request === undefined) {
    throw new ServerFsError('INVALID_REQUEST', 'a request must be one line of JSON in UTF-8.');
  }
  // The version comes first, since another version may have another envelope.
  const version = parseInput(versioned, request).protocol_version;
  if (version !== PROTOCOL_VERSION) {
    throw new ServerFsError(
      'PROTOCOL_VERSION_UNSUPPORTED',
      `this Bridge speaks protocol version ${PROTOCOL_VERSION}, not ${version}.`,
    );
  }
  const { method, params } = parseInput(envelope, request);
  if (isMethodName(method)) return bridge.call(method, params, signal);
  throw new ServerFsError(
    'METHOD_NOT_FOUND',
    `no method is named ${JSON.stringify(method.slice(0, 64))}. Known: ${Object.keys(METHODS).join(', ')}.`,
  );
}

function bounded(id: string | null, reply: Buffer): Buffer {
  if (!isOversize(reply)) return reply;
  const message = `the reply would exceed ${MAX_FRAME_BYTES} bytes. Ask for less at a time.`;
  // The id alone can be what makes a reply too large.
  return bounded(null, refusal(id, 'RESPONSE_TOO_LARGE', message));
}
