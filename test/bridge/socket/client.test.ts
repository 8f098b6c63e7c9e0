import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connectBridge, wasNeverSent } from '../../../bridge/socket/client.js';
import { MAX_FRAME_BYTES } from '../../../contract/limits.js';
import { scratch } from '../../support/scratch.js';
import { CANCELLED, heldCalls, listening } from './support.js';

const task = { task_id: 'agt_1' };
const line = (reply: object) => `${JSON.stringify(reply)}\n`;

/** A server that answers with whatever bytes the test chooses. */
async function answering(answer: (id: string, request: object) => string) {
  const socketPath = join(scratch(), 'bridge.sock');
  const server = createServer((socket) => {
    socket.on('error', () => {});
    socket.once('data', (data) => {
      const request = JSON.parse(String(data));
      socket.end(answer(request.request_id, request));
    });
  });
  await once(server.listen(socketPath), 'listening');
  onTestFinished(() => void server.close());
  return connectBridge({ socketPath, timeoutMs: 60_000 });
}

test('a request has exactly the keys of the protocol, and a result keeps unknown keys', async () => {
  const client = await answering((id, sent) =>
    line({ request_id: id, ok: true, result: { ...CANCELLED, sent } }),
  );
  expect((await client.call('task.cancel', task)).sent).toEqual({
    protocol_version: 1,
    request_id: expect.stringMatching(/^mcp_[0-9a-f]{24}$/),
    method: 'task.cancel',
    params: task,
  });
});

test.each<[string, object]>([
  ['another id', { request_id: 'other' }],
  ['a null id', { request_id: null }],
  ['an extra key', { extra: 1 }],
  ['no result', { result: undefined }],
  ['a result of the wrong shape', { result: { ...CANCELLED, status: 'gone' } }],
  ['too many bytes', { result: { ...CANCELLED, pad: 'x'.repeat(MAX_FRAME_BYTES) } }],
])('a reply with %s is a protocol error', async (_, fields) => {
  const client = await answering((id) =>
    line({ request_id: id, ok: true, result: CANCELLED, ...fields }),
  );
  await expect(client.call('task.cancel', task)).rejects.toMatchObject({
    code: 'AGENT_BRIDGE_PROTOCOL_ERROR',
  });
});

test.each([
  ['WORKDIR_BUSY', { code: 'WORKDIR_BUSY', message: 'why' }],
  ['FROM_THE_FUTURE', { code: 'AGENT_BRIDGE_ERROR', message: 'FROM_THE_FUTURE: why' }],
])("the Bridge's error %s reaches the caller", async (code, expected) => {
  const client = await answering((id) =>
    line({ request_id: id, ok: false, error: { code, message: 'why' } }),
  );
  await expect(client.call('task.cancel', task)).rejects.toMatchObject(expected);
});

test('a refused peer is told why', async () => {
  const { client } = await listening(undefined, { allowedPeerUid: process.geteuid!() + 1 });
  await expect(client.call('task.cancel', task)).rejects.toMatchObject({
    code: 'AGENT_BRIDGE_PROTOCOL_ERROR',
    message: expect.stringContaining('PEER_NOT_AUTHORIZED'),
  });
});

test('an oversize request is refused before it is sent', async () => {
  const { client } = await listening();
  const message = 'x'.repeat(MAX_FRAME_BYTES);
  await expect(client.call('task.message.send', { ...task, message })).rejects.toMatchObject({
    code: 'AGENT_BRIDGE_PROTOCOL_ERROR',
    message: expect.stringContaining('Send less'),
  });
});

test('with no Bridge, the call counts as never sent and the error shows no host path', async () => {
  const folder = scratch();
  const client = connectBridge({ socketPath: join(folder, 'bridge.sock'), timeoutMs: 60_000 });
  const error = await client.call('task.cancel', task).catch((thrown) => thrown);
  expect([error.code, wasNeverSent(error)]).toEqual(['AGENT_BRIDGE_UNAVAILABLE', true]);
  expect(error.message).not.toContain(folder);
});

test.each(['', '{"request_id":'])('a close after %j leaves the call in doubt', async (bytes) => {
  const client = await answering(() => bytes);
  const error = await client.call('task.cancel', task).catch((thrown) => thrown);
  expect([error.code, wasNeverSent(error)]).toEqual(['AGENT_BRIDGE_UNAVAILABLE', false]);
});

test('aborting a call aborts it in the Bridge', async () => {
  const { handle, next } = heldCalls();
  const { client } = await listening(handle);
  const caller = new AbortController();
  const outcome = client.call('task.get', task, caller.signal);
  const call = await next();
  caller.abort();
  await expect(outcome).rejects.toMatchObject({ code: 'REQUEST_CANCELLED' });
  await call.aborted;
});

test('the timeout starts counting where wait_seconds ends', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const { handle, next } = heldCalls();
  const { socketPath } = await listening(handle);
  const client = connectBridge({ socketPath, timeoutMs: 1000 });
  const page = { events: [], next_after_event_id: 0, correlation_id: null };

  const answered = client.call('task.events', { ...task, wait_seconds: 45 });
  const call = await next();
  vi.advanceTimersByTime(45_999);
  call.answer(page);
  expect(await answered).toEqual(page);

  const overdue = client.call('task.events', { ...task, wait_seconds: 45 });
  await next();
  vi.advanceTimersByTime(46_000);
  await expect(overdue).rejects.toThrow('did not answer in 46 s');
});
