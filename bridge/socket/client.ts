import { randomBytes } from 'node:crypto';
import type { Bridge } from '../../contract/bridge.js';
import { messageOf, ServerFsError, systemCodeOf } from '../../contract/errors.js';
import { waitSeconds } from '../../contract/fields.js';
import { MAX_FRAME_BYTES } from '../../contract/limits.js';
import { PROTOCOL_VERSION } from '../../contract/versions.js';
import { endsWithNewline } from '../../wire/lines.js';
import { dial } from './address.js';
import { encodeFrame, isOversize, readFrames } from './frames.js';
import { readReply } from './read-reply.js';

export interface ClientSettings {
  readonly socketPath: string;
  /** For one call, on top of its `wait_seconds`. */
  readonly timeoutMs: number;
}

/** The Bridge behind a socket. Each call has its own connection, so a restart there is harmless. */
export function connectBridge({ socketPath, timeoutMs }: ClientSettings): Bridge {
  return {
    async call(method, params, signal) {
      const id = `mcp_${randomBytes(12).toString('hex')}`;
      const request = { protocol_version: PROTOCOL_VERSION, request_id: id, method, params };
      const limitMs = timeoutMs + waitMsOf(params);
      const reply = await exchange(socketPath, encodeFrame(request), limitMs, signal);
      return readReply(reply, id, method);
    },
  };
}

/** True if the call failed before there was a connection, so it had no effect. */
export const wasNeverSent = (error: unknown): error is ServerFsError =>
  error instanceof ServerFsError && unsent.has(error);

const unsent = new WeakSet<ServerFsError>();

async function exchange(
  socketPath: string,
  request: Buffer,
  limitMs: number,
  signal: AbortSignal | undefined,
): Promise<Buffer> {
  if (isOversize(request)) {
    throw new ServerFsError(
      'AGENT_BRIDGE_PROTOCOL_ERROR',
      `the request exceeds ${MAX_FRAME_BYTES} bytes. Send less text.`,
    );
  }
  if (signal?.aborted) throw cancelled();

  const over = new AbortController();
  const giveUp = (): void => over.abort();
  const timer = setTimeout(() => over.abort(`it did not answer in ${limitMs / 1000} s`), limitMs);
  signal?.addEventListener('abort', giveUp);
  try {
    const socket = await dial(socketPath, over.signal).catch(throwUnreachable);
    socket.write(request);
    const { value: reply } = await readFrames(socket)
      .next()
      .catch(() => ({ value: undefined }));
    if (reply && (endsWithNewline(reply) || isOversize(reply))) return reply;
    throw unanswered(over.signal.aborted ? String(over.signal.reason) : 'it closed the connection');
  } catch (error) {
    throw signal?.aborted ? cancelled() : error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', giveUp);
    over.abort();
  }
}

/** An invalid value counts as 0 here, and the Bridge refuses it. */
const waitMsOf = (params: object): number =>
  'wait_seconds' in params ? (waitSeconds.safeParse(params.wait_seconds).data ?? 0) * 1000 : 0;

function throwUnreachable(cause: unknown): never {
  // The system's own message would show a model a host path.
  const error = new ServerFsError(
    'AGENT_BRIDGE_UNAVAILABLE',
    `the Agent Bridge cannot be reached (${systemCodeOf(cause) ?? messageOf(cause)}). Ask the person at the server to start it, or to run \`serverfs doctor\`.`,
    { cause },
  );
  unsent.add(error);
  throw error;
}

const cancelled = (): ServerFsError =>
  new ServerFsError('REQUEST_CANCELLED', 'the caller left before the Bridge had answered.');

const unanswered = (cause: string): ServerFsError =>
  new ServerFsError(
    'AGENT_BRIDGE_UNAVAILABLE',
    `no reply came from the Agent Bridge: ${cause}. The call may have been carried out, so check before repeating it, or repeat a submission with the same idempotency_key.`,
  );
