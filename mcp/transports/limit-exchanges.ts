import type { IncomingMessage, ServerResponse } from 'node:http';
import { createBudget, type Share } from '../../wire/budget.js';
import type { Refusal } from './check-request.js';

/** Bounds what HTTP requests hold: their number, their bodies, and the time of a silent client. */
export interface ExchangeLimits {
  /** Resolves once there is room to read the request's body, or with the reason that there is none. */
  admit(request: IncomingMessage, response: ServerResponse): Promise<Refusal | undefined>;
  /** Settles once the response to an admitted request is written, or its connection is lost. */
  whenSent(request: Request | undefined): Promise<void> | undefined;
}

const MAX_EXCHANGES = 1024;
/** Five uploads of 8 MiB. Each is copied several times while it is parsed. */
const BODY_BYTES = 64 * 2 ** 20;
/** A smaller body never waits behind uploads. */
const SMALL_BODY_BYTES = 65_536;
/** The SDK makes a `Request` of its own, and only the headers carry over to it. */
const EXCHANGE_HEADER = 'x-serverfs-exchange';

const BUSY: Refusal = {
  status: 503,
  message: 'RESOURCE_EXHAUSTED: too many requests are under way. Try again shortly.',
  headers: { 'retry-after': '5' },
};

/** Node notices a write that has stopped after one or two times `silenceMs`. */
export function limitExchanges(maxBodyBytes: number, silenceMs = 15_000): ExchangeLimits {
  const open = new Map<string, Promise<void>>();
  const bodies = createBudget(BODY_BYTES, BUSY.message);
  let lastId = 0;

  async function reserveBody(request: IncomingMessage): Promise<Share | undefined> {
    const isChunked = request.headers['transfer-encoding'] !== undefined;
    const bytes = isChunked ? maxBodyBytes : Number(request.headers['content-length'] ?? 0);
    // The SDK refuses a body that is too large without reading it.
    if (bytes <= SMALL_BODY_BYTES || bytes > maxBodyBytes) return undefined;
    const { socket } = request;
    const before = socket.bytesRead - request.readableLength;
    const share = await bodies.take(bytes);
    if (isChunked) request.once('end', () => share.resize(socket.bytesRead - before));
    return share;
  }

  return {
    async admit(request, response) {
      if (open.size >= MAX_EXCHANGES) return BUSY;
      const id = String(++lastId);
      const ended = whenEnded(request, response);
      request.headers[EXCHANGE_HEADER] = id;
      open.set(id, ended);
      void ended.then(() => open.delete(id));
      try {
        const share = await reserveBody(request);
        void ended.then(() => share?.release());
      } catch {
        return BUSY;
      }
      response.setTimeout(silenceMs, () => {
        // A call that is still at work is silent too, but then it is not the client that we wait for.
        if (!request.complete || response.writableLength > 0) response.destroy();
      });
      return undefined;
    },
    whenSent: (request) => open.get(request?.headers.get(EXCHANGE_HEADER) ?? ''),
  };
}

/** A response that waits behind another on its connection gets no event if that connection is lost. */
const whenEnded = ({ socket }: IncomingMessage, response: ServerResponse): Promise<void> =>
  new Promise((resolve) => {
    const end = (): void => {
      socket.off('close', end);
      resolve();
    };
    socket.setMaxListeners(0).once('close', end);
    response.once('close', end);
    if (socket.destroyed) end();
  });
