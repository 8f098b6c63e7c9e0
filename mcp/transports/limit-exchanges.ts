import type { IncomingMessage, ServerResponse } from 'node:http';
import pLimit from 'p-limit';
import type { UnsentBytes } from '../limit-downloads.js';
import type { Refusal } from './check-request.js';

/** Bounds what HTTP requests hold: their number, their bodies, and the time of a silent client. */
export interface ExchangeLimits {
  /** Resolves once the request's body may be read, or with the reason that it may not. */
  admit(request: IncomingMessage, response: ServerResponse): Promise<Refusal | undefined>;
  readonly unsentBytes: UnsentBytes;
}

const MAX_EXCHANGES = 1024;
/** A body is copied several times while it is parsed, so larger ones than this take turns. */
const SMALL_BODY_BYTES = 2 ** 20;
const MAX_LARGE_BODIES = 5;

const BUSY: Refusal = {
  status: 503,
  message: 'RESOURCE_EXHAUSTED: too many requests are under way. Try again shortly.',
  headers: { 'retry-after': '5' },
};

/** Node notices a write that has stopped after one or two times `silenceMs`. */
export function limitExchanges(silenceMs = 15_000): ExchangeLimits {
  const open = new Set<ServerResponse>();
  const inTurn = pLimit(MAX_LARGE_BODIES);
  return {
    async admit(request, response) {
      if (open.size >= MAX_EXCHANGES) return BUSY;
      open.add(response);
      const ended = whenEnded(request, response).then(() => open.delete(response));
      if (Number(request.headers['content-length']) > SMALL_BODY_BYTES) {
        await new Promise<void>((begin) => {
          void inTurn(async () => {
            begin();
            await ended;
          });
        });
      }
      response.setTimeout(silenceMs, () => {
        // A call that is still at work is silent too, but then it is not the client that we wait for.
        if (!request.complete || response.writableLength > 0) response.destroy();
      });
      return undefined;
    },
    unsentBytes: () => [...open].reduce((sum, { writableLength }) => sum + writableLength, 0),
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
