import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { expect, onTestFinished } from 'vitest';
import { scratch } from './scratch.js';

/** The real ntfy server, which `.ci/run` installs, on loopback and with no upstream. */
async function startNtfy() {
  const free = createServer();
  await once(free.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(free.address() as { port: number }).port}`;
  await once(free.close(), 'close');

  const home = scratch({ 'server.yml': '' });
  const args = ['serve', '--config', join(home, 'server.yml'), '--listen-http', host];
  const ntfy = spawn('ntfy', args, { env: { PATH: process.env.PATH, HOME: home } });
  onTestFinished(() => void ntfy.kill());
  await once(ntfy, 'spawn');
  await expect
    .poll(async () => (await fetch(`http://${host}/v1/health`)).ok, { timeout: 30_000 })
    .toBe(true);
  return `http://${host}`;
}

/** A topic on a new ntfy server, with the messages that a phone would get from it. */
export async function subscribeToNtfy() {
  const topic = `${await startNtfy()}/secret-topic`;
  const stream = Readable.fromWeb((await fetch(`${topic}/json`)).body as never);
  onTestFinished(() => void stream.destroy());
  const lines = createInterface({ input: stream })[Symbol.asyncIterator]();
  async function next(event = 'message') {
    for (;;) {
      const sent = JSON.parse((await lines.next()).value);
      if (sent.event === event) return sent;
    }
  }
  await next('open');
  return { topic, next };
}
