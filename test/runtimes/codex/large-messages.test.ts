import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { AppServer } from '../../../runtimes/codex/app-server.js';

const PIPE_BYTES = 65_536;

function connect(maxMessageBytes: number) {
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  const process = { stdin, stdout, exited: new Promise<never>(() => {}), terminate() {} };
  function send(text: string) {
    const bytes = Buffer.from(text);
    for (let at = 0; at < bytes.length; at += PIPE_BYTES) {
      stdout.write(bytes.subarray(at, at + PIPE_BYTES));
    }
  }
  return { server: new AppServer(process, { requestTimeoutMs: 60_000, maxMessageBytes }), send };
}

test('a message of 20 MB arrives whole, though the pipe cuts its characters in two', async () => {
  const { server, send } = connect(2 ** 27);
  const text = '€'.repeat(7_000_000);
  const received = new Promise((resolve) => {
    server.listener = { notified: (_, params) => resolve(params), asked: async () => ({}) };
  });
  send(`${JSON.stringify({ method: 'item/completed', params: text })}\n`);
  expect((await received) === text).toBe(true);
});

test('a message is refused as soon as it passes the limit, before its end has come', async () => {
  const { server, send } = connect(2 ** 20);
  send(`{"method":"item/completed","params":"${'x'.repeat(2 ** 20)}`);
  await expect(server.lost).rejects.toThrow('over 1048576 bytes. Raise codex.max_message_bytes');
});
