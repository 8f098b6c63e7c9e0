import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { listenOnLoopback } from '../support/listen.js';
import { runServerFs, startServerFs } from '../support/start-server.js';

// This command has the real network, so nothing here hands it a URL.
const env = { SERVERFS_FILE_INGRESS_ALLOWED_HOSTS: 'files.test' };

test('the sidecar listens on loopback, answers its health check and ends cleanly on SIGTERM', async () => {
  const sidecar = startServerFs(['ingress', '--listen', '0'], { env });
  const url = String((await sidecar.waitForLog('startup')).url);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(await (await fetch(`${url}/healthz`)).text()).toBe('ok\n');
  expect(await sidecar.stop()).toEqual({ code: 0, signal: null });
  expect(sidecar.logs.map(({ event }) => event)).toEqual(['startup', 'shutdown']);
});

test('without a host policy it exits 2 with one line that names the settings', async () => {
  expect(await runServerFs(['ingress', '--listen', '0'])).toMatchObject({
    code: 2,
    lines: [expect.stringContaining('SERVERFS_FILE_INGRESS_ALLOWED_HOSTS')],
  });
});

test('on a port that is taken it exits 2 and says so', async () => {
  const port = await listenOnLoopback(createServer());
  expect(await runServerFs(['ingress', '--listen', `${port}`], { env })).toMatchObject({
    code: 2,
    lines: [expect.stringMatching(/--listen.*already in use/)],
  });
});
