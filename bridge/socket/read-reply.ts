import { z } from 'zod';
import { isErrorCode, ServerFsError } from '../../contract/errors.js';
import { MAX_FRAME_BYTES } from '../../contract/limits.js';
import { METHODS, type MethodName, type MethodResult } from '../../contract/methods.js';
import { decodeFrame, isOversize } from './frames.js';

const envelope = z.discriminatedUnion('ok', [
  z.strictObject({ request_id: z.string(), ok: z.literal(true), result: z.looseObject({}) }),
  z.strictObject({
    request_id: z.string().nullable(),
    ok: z.literal(false),
    error: z.strictObject({ code: z.string(), message: z.string() }),
  }),
]);

/** The result in the reply to request `id`. Throws the Bridge's error, or what is wrong with it. */
export function readReply<M extends MethodName>(
  frame: Buffer,
  id: string,
  method: M,
): MethodResult<M> {
  if (isOversize(frame)) throw malformed(`exceeds ${MAX_FRAME_BYTES} bytes`);
  const reply = envelope.safeParse(decodeFrame(frame)).data;
  if (!reply) throw malformed('is not in protocol version 1');
  if (!reply.ok && reply.request_id === null) {
    throw new ServerFsError(
      'AGENT_BRIDGE_PROTOCOL_ERROR',
      `the Bridge turned the connection away. ${reply.error.code}: ${reply.error.message}`,
    );
  }
  if (reply.request_id !== id) throw malformed('answers another request');
  if (!reply.ok) {
    const { code, message } = reply.error;
    if (isErrorCode(code)) throw new ServerFsError(code, message);
    throw new ServerFsError('AGENT_BRIDGE_ERROR', `${code}: ${message}`);
  }
  const result = METHODS[method].result.safeParse(reply.result);
  if (result.success) return result.data as MethodResult<M>;
  throw malformed(`has a wrong ${result.error.issues[0]?.path.join('.')}`);
}

const malformed = (fault: string): ServerFsError =>
  new ServerFsError(
    'AGENT_BRIDGE_PROTOCOL_ERROR',
    `the Bridge's reply ${fault}. Check that the server and the Bridge are the same release.`,
  );
