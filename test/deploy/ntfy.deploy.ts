import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { INSTALL_TIMEOUT_MS } from './support/checkout.js';
import { connectInstalled } from './support/connect-installed.js';
import { install, pack } from './support/install.js';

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

test('ntfy shows a notice with its title, tag and text', {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  // The checkout's SQLite may have been built for another Node than this one.
  const serverfs = await install((await pack()).tarball, 'serverfs');
  const topic = `${await startNtfy()}/secret-topic`;
  const stream = Readable.fromWeb((await fetch(`${topic}/json`)).body as never);
  onTestFinished(() => void stream.destroy());
  const lines = createInterface({ input: stream })[Symbol.asyncIterator]();
  expect(JSON.parse((await lines.next()).value).event).toBe('open');

  const args = [`app=${scratch()}`, '--write', '--command', 'test=false'];
  const { call } = await connectInstalled(serverfs, args, { SERVERFS_NOTIFY_URL: topic });
  const { task_id } = await call('run_command', { workdir: 'app', name: 'test' });
  expect(JSON.parse((await lines.next()).value)).toMatchObject({
    event: 'message',
    title: 'A task in app failed',
    tags: ['x'],
    message: `Task ${task_id} in app: failed`,
  });
});
