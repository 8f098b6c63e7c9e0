import { EventEmitter, once } from 'node:events';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { connectBridge } from '../../../bridge/socket/client.js';
import { type SocketSettings, serveBridge } from '../../../bridge/socket/server.js';
import type { Bridge } from '../../../contract/bridge.js';
import { memoryLog } from '../../support/memory-log.js';
import { scratch } from '../../support/scratch.js';

type Handler = (params: Record<string, unknown>, signal: AbortSignal) => unknown;

export const CANCELLED = { task_id: 'agt_1', status: 'cancelled', correlation_id: null };

/** The socket server in front of `handle`, which by default echoes a call's parameters. */
export async function listening(
  handle: Handler = (params) => params,
  settings: Partial<SocketSettings> = {},
) {
  const socketPath = settings.socketPath ?? join(scratch(), 'socket', 'bridge.sock');
  const bridge = {
    call: async (_method: string, params: Record<string, unknown>, signal: AbortSignal) =>
      handle(params, signal),
  } as Bridge;
  const log = memoryLog();
  const server = await serveBridge(
    bridge,
    { allowedPeerUid: undefined, allowedPeerGid: undefined, ...settings, socketPath },
    log,
  );
  onTestFinished(() => server.close());
  return { socketPath, server, log, client: connectBridge({ socketPath, timeoutMs: 60_000 }) };
}

/** A handler whose calls stay open until the test answers them. */
export function heldCalls() {
  const calls = new EventEmitter();
  const handle: Handler = (params, signal) =>
    new Promise((answer) => {
      const aborted = once(signal, 'abort');
      void aborted.then(() => answer({}));
      calls.emit('call', { params, signal, aborted, answer });
    });
  return { handle, next: async () => (await once(calls, 'call'))[0] };
}

export const request = (fields: object = {}) =>
  `${JSON.stringify({ protocol_version: 1, request_id: 'r', method: 'task.get', params: {}, ...fields })}\n`;

/** Writes each piece on its own, half-closes, and returns every reply. */
export async function converse(socketPath: string, ...pieces: (string | Buffer)[]) {
  const socket = createConnection({ path: socketPath, allowHalfOpen: true });
  let received = '';
  socket.setEncoding('utf8').on('data', (data) => {
    received += data;
  });
  const closed = once(socket, 'close');
  for (const piece of pieces) {
    await new Promise((written) => socket.write(piece, written));
    await new Promise(setImmediate);
  }
  socket.end();
  await closed;
  return parseLines(received);
}

export const repliesOf = async (socket: NodeJS.ReadableStream) => parseLines(await text(socket));

const parseLines = (lines: string) =>
  lines
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
