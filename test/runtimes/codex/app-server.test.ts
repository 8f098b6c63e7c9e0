import { once } from 'node:events';
import { expect, test } from 'vitest';
import { createPeer } from './peer.js';

test('a request that Codex takes back is withdrawn, and gets no late reply', async () => {
  const { server, send, received } = createPeer();
  const withdrawals: AbortSignal[] = [];
  server.listener = {
    notified() {},
    async asked(method, _, withdrawn) {
      withdrawals.push(withdrawn);
      await (method === 'first' ? once(withdrawn, 'abort') : new Promise(setImmediate));
      return { method };
    },
  };
  send({ id: 0, method: 'first' });
  send({ method: 'serverRequest/resolved', params: { requestId: 0 } });
  send({ id: 1, method: 'second' });

  expect(await once(received, 'data')).toEqual([{ id: 1, result: { method: 'second' } }]);
  expect(withdrawals.map(({ aborted }) => aborted)).toEqual([true, false]);
});

test('a request that nobody can answer is refused, so that Codex does not wait', async () => {
  const { send, received } = createPeer();
  send({ id: 0, method: 'attestation/generate' });
  expect(await once(received, 'data')).toMatchObject([{ id: 0, error: { code: -32_000 } }]);
});
