import { once } from 'node:events';
import { createConnection } from 'node:net';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ServerFsError } from '../../../contract/errors.js';
import { MAX_FRAME_BYTES } from '../../../contract/limits.js';
import { converse, heldCalls, listening, repliesOf, request } from './support.js';

const requestOfSize = (bytes: number, field = 'pad') => {
  const withPad = (pad: string) =>
    request(field === 'pad' ? { params: { pad } } : { [field]: pad });
  const room = bytes - withPad('').length;
  return withPad('é'.repeat(Math.floor(room / 2)) + 'x'.repeat(room % 2));
};

test('a reply has exactly the keys of the protocol', async () => {
  const { socketPath } = await listening(({ fail }) => {
    if (fail) throw new ServerFsError('WORKDIR_BUSY', 'busy');
    return { a: 1 };
  });
  expect(await converse(socketPath, request(), request({ params: { fail: true } }))).toEqual([
    { request_id: 'r', ok: true, result: { a: 1 } },
    { request_id: 'r', ok: false, error: { code: 'WORKDIR_BUSY', message: 'busy' } },
  ]);
});

test('a request with a BOM, with CRLF or with no final newline is answered', async () => {
  const { socketPath } = await listening();
  const line = request().trim();
  const replies = await converse(socketPath, `\uFEFF${line}\n${line}\r\n${line}`);
  expect(replies.map(({ ok }) => ok)).toEqual([true, true, true]);
});

test('an unexpected fault is logged, and the client learns no detail of it', async () => {
  const { socketPath, log } = await listening(() => {
    throw new Error('/home/me/secret');
  });
  const [reply] = await converse(socketPath, request());
  expect(reply.error.code).toBe('BRIDGE_PROTOCOL_ERROR');
  expect(reply.error.message).not.toContain('secret');
  expect(log.records).toMatchObject([{ event: 'socket_call_crashed', error: '/home/me/secret' }]);
});

test('requests on one connection are served in turn, and other connections do not wait', async () => {
  const { handle, next } = heldCalls();
  const { socketPath } = await listening(handle);
  const numbered = (n: number) => request({ params: { n } });
  const replies = converse(socketPath, numbered(1) + numbered(2));
  const first = await next();
  const beside = converse(socketPath, numbered(3));
  const third = await next();
  expect(third.params).toEqual({ n: 3 });
  third.answer({});
  await beside;

  first.answer(first.params);
  const second = await next();
  second.answer(second.params);
  expect((await replies).map(({ result }) => result.n)).toEqual([1, 2]);
});

describe('size limits', () => {
  test('a request of exactly the limit in bytes is served, and one byte more is not', async () => {
    const { socketPath } = await listening(() => ({}));
    const frames = [requestOfSize(MAX_FRAME_BYTES), requestOfSize(MAX_FRAME_BYTES + 1), request()];
    expect(await converse(socketPath, ...frames)).toMatchObject([
      { ok: true },
      { request_id: null, error: { code: 'REQUEST_TOO_LARGE' } },
    ]);
  });

  test('a line that never ends is refused without waiting for its end', async () => {
    const { socketPath } = await listening();
    const socket = createConnection(socketPath);
    socket.write('x'.repeat(MAX_FRAME_BYTES + 1));
    expect(await repliesOf(socket)).toMatchObject([{ error: { code: 'REQUEST_TOO_LARGE' } }]);
  });

  test('an oversize reply is replaced, even when its id is to blame', async () => {
    const { socketPath } = await listening(() => ({ text: 'x'.repeat(MAX_FRAME_BYTES) }));
    const hugeId = requestOfSize(MAX_FRAME_BYTES, 'request_id');
    expect(await converse(socketPath, request(), hugeId)).toMatchObject([
      { request_id: 'r', error: { code: 'RESPONSE_TOO_LARGE' } },
      { request_id: null, error: { code: 'RESPONSE_TOO_LARGE' } },
    ]);
  });
});

describe('a client that leaves', () => {
  test.each([
    ['with nothing else said', ''],
    ['with another request unread', request()],
  ])('%s aborts its call', async (_, more) => {
    const { handle, next } = heldCalls();
    const { socketPath } = await listening(handle);
    const socket = createConnection(socketPath);
    socket.write(request());
    const call = await next();
    socket.write(more, () => socket.destroy());
    await call.aborted;
    expect(call.signal.aborted).toBe(true);
  });

  test('is told from one that only half-closes, until that one leaves too', async () => {
    const { handle, next } = heldCalls();
    const { socketPath } = await listening(handle);
    const staying = createConnection(socketPath).end(request());
    const kept = await next();
    const leaving = createConnection(socketPath).end(request());
    const dropped = await next();
    leaving.destroy();
    await dropped.aborted;

    expect(kept.signal.aborted).toBe(false);
    kept.answer({ late: true });
    expect(await repliesOf(staying)).toMatchObject([{ result: { late: true } }]);
  });
});

describe('closing', () => {
  test('ends idle connections and still delivers a reply that is under way', async () => {
    const { handle, next } = heldCalls();
    const { socketPath, server } = await listening(handle);
    const idle = createConnection(socketPath).resume();
    const waiting = createConnection(socketPath);
    waiting.write(request());
    const call = await next();

    const closed = server.close();
    await once(idle, 'close');
    call.answer({ last: true });
    expect(await repliesOf(waiting)).toMatchObject([{ result: { last: true } }]);
    await closed;
  });

  test('aborts a call that does not end by itself', async () => {
    const { handle, next } = heldCalls();
    const { socketPath, server } = await listening(handle);
    const replies = converse(socketPath, request());
    const call = await next();
    await server.close();
    await call.aborted;
    expect(await replies).toEqual([]);
  });
});

describe('peers', () => {
  const uid = process.geteuid!();
  const gid = process.getegid!();

  test.each([
    { allowedPeerUid: uid },
    { allowedPeerGid: gid },
    { allowedPeerUid: uid, allowedPeerGid: gid },
  ])('one that matches %o is served', async (settings) => {
    const { socketPath } = await listening(undefined, settings);
    expect(await converse(socketPath, request())).toMatchObject([{ ok: true }]);
  });

  test.each([{ allowedPeerUid: uid + 1 }, { allowedPeerUid: uid + 1, allowedPeerGid: gid }])(
    'one that does not match %o gets one refusal, and no call is made',
    async (settings) => {
      const calls: unknown[] = [];
      const { socketPath, log } = await listening((params) => calls.push(params), settings);
      expect(await converse(socketPath, request(), request())).toMatchObject([
        { request_id: null, error: { code: 'PEER_NOT_AUTHORIZED' } },
      ]);
      expect(calls).toEqual([]);
      expect(log.records).toMatchObject([{ peer_uid: uid, peer_gid: gid }]);
    },
  );
});

test('split, oversize and malformed frames each get their answer, and serving goes on', async () => {
  const { socketPath, log } = await listening();
  const failing = (code: string, id: string | null) => (frame: string | Buffer) => ({
    frame: Buffer.from(frame),
    reply: { request_id: id, ok: false, error: { code, message: expect.any(String) } },
  });
  const notAnObject = fc.constantFrom(null, [], 'text', 1, undefined);
  const frame = fc.oneof(
    fc.string({ unit: 'grapheme' }).map((text) => ({
      frame: Buffer.from(request({ params: { text } })),
      reply: { request_id: 'r', ok: true, result: { text } },
    })),
    fc
      .oneof(
        fc.nat(request().length - 2).map((length) => `${request().slice(0, length)}\n`),
        fc
          .uint8Array()
          .map((bytes) => Buffer.from([0xff, ...bytes.filter((byte) => byte !== 10), 10])),
        fc.jsonValue().map((value) => `${JSON.stringify(value)}\n`),
        fc.constantFrom('', 7, null, undefined).map((id) => request({ request_id: id })),
        fc.constant(`${'['.repeat(20_000)}${']'.repeat(20_000)}\n`),
      )
      .map(failing('INVALID_REQUEST', null)),
    fc
      .oneof(
        notAnObject.map((params) => ({ params })),
        fc.constantFrom('1', 1.5, true, undefined).map((value) => ({ protocol_version: value })),
        fc.constantFrom({ method: 4 }, { method: '' }, { extra: 1 }),
      )
      .map(request)
      .map(failing('INVALID_REQUEST', 'r')),
    fc
      .constantFrom(0, 2, -1)
      .map((version) => request({ protocol_version: version, extra: 1 }))
      .map(failing('PROTOCOL_VERSION_UNSUPPORTED', 'r')),
    fc
      .constantFrom('task', 'TASK.GET', 'constructor', '__proto__')
      .map((method) => request({ method }))
      .map(failing('METHOD_NOT_FOUND', 'r')),
  );
  const oversize = fc
    .integer({ min: 1, max: 100_000 })
    .map((excess) => requestOfSize(MAX_FRAME_BYTES + excess) + request())
    .map(failing('REQUEST_TOO_LARGE', null));

  await fc.assert(
    fc.asyncProperty(
      fc.array(frame, { maxLength: 8 }),
      fc.oneof({ arbitrary: fc.constant([]), weight: 6 }, fc.tuple(oversize)),
      fc.array(fc.nat(800), { maxLength: 12 }),
      async (frames, ending, cuts) => {
        const all = [...frames, ...ending];
        const bytes = Buffer.concat(all.map((each) => each.frame));
        const starts = [0, ...cuts.toSorted((a, b) => a - b)];
        const pieces = starts.map((start, index) => bytes.subarray(start, starts[index + 1]));
        expect(await converse(socketPath, ...pieces)).toEqual(all.map(({ reply }) => reply));
      },
    ),
    { seed: 20_260_930, numRuns: 150 },
  );
  expect(log.records).toEqual([]);
});
