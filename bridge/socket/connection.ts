import type { Socket } from 'node:net';
import type { Bridge } from '../../contract/bridge.js';
import { MAX_FRAME_BYTES } from '../../contract/limits.js';
import type { Log } from '../../contract/log.js';
import { isOversize, readFrames } from './frames.js';
import { refusal, replyTo } from './reply.js';

const LINGER_MS = 2000;
const PROBE_INTERVAL_MS = 1000;

export interface Connection {
  /** Closes at once if idle, else after the reply that is under way. */
  finish(): void;
}

/** Answers a client's requests one at a time. If the client goes away, its call's signal is aborted. */
export function serveConnection(socket: Socket, bridge: Bridge, log: Log): Connection {
  const dropped = new AbortController();
  socket.once('close', () => dropped.abort());
  let busy = false;
  let finishing = false;

  async function serve(): Promise<void> {
    for await (const frame of readFrames(socket)) {
      if (isOversize(frame)) {
        const message = `a request may have ${MAX_FRAME_BYTES} bytes, its newline included.`;
        return refuseConnection(socket, refusal(null, 'REQUEST_TOO_LARGE', message));
      }
      busy = true;
      const reply = await closeIfPeerLeaves(socket, replyTo(frame, bridge, log, dropped.signal));
      // Waiting here keeps a client that never reads from filling our memory.
      await new Promise((written) => socket.write(reply, written));
      busy = false;
      if (finishing || socket.destroyed) break;
    }
    socket.destroySoon();
  }

  serve().catch(() => socket.destroy());
  return {
    finish() {
      finishing = true;
      if (!busy) socket.destroy();
    },
  };
}

/** Sends a last frame. Input is discarded for a while, or a client still writing would miss it. */
export function refuseConnection(socket: Socket, frame: Buffer): void {
  socket.end(frame).resume();
  const timer = setTimeout(() => socket.destroy(), LINGER_MS);
  socket.once('close', () => clearTimeout(timer));
}

/**
 * A client that has left and one that has only finished writing both read as the end of input.
 * An empty write tells them apart: it fails, and so closes the socket, only for the first.
 */
async function closeIfPeerLeaves<T>(socket: Socket, work: Promise<T>): Promise<T> {
  const probe = (): void => void socket.write('');
  socket.once('end', probe);
  // No event marks a client that leaves after it has finished writing.
  const timer = setInterval(probe, PROBE_INTERVAL_MS);
  try {
    return await work;
  } finally {
    clearInterval(timer);
    socket.off('end', probe);
  }
}
