import { once } from 'node:events';
import { chmodSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseEnv } from 'node:util';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { runServerFs, startServerFs } from '../support/start-server.js';

const SETTINGS = {
  CONTROL_PLANE_TUNNEL_ID: `tunnel_${'a1'.repeat(16)}`,
  CONTROL_PLANE_API_KEY: 'sk-tunnel',
  MCP_SERVER_URL: 'http://127.0.0.1:9/mcp',
};

/** In the client's place is a shell script, which shows how it was started. */
function userWith(script: string | undefined, settings: object = SETTINGS) {
  const lines = Object.entries(settings).map((entry) => entry.join('='));
  const HOME = scratch({
    '.config/serverfs/settings.env': lines.join('\n'),
    '.local/bin/tunnel-client': `#!/bin/sh\n${script}\n`,
  });
  if (script) chmodSync(join(HOME, '.local/bin/tunnel-client'), 0o755);
  return { HOME };
}

test('the client gets its own settings and no other key, with no Codex and no port', async () => {
  const { HOME } = userWith('/usr/bin/env -u PWD', {
    ...SETTINGS,
    ANTHROPIC_API_KEY: 'made-up',
    SERVERFS_JEV_API_KEY: 'made-up',
    HEALTH_LISTEN_ADDR: '127.0.0.1:8080',
    TUNNEL_CLIENT_CODEX_APP_SERVER_COMMAND: 'codex app-server',
  });
  const HTTPS_PROXY = 'http://127.0.0.1:9';
  const env = { HOME, HTTPS_PROXY, OPENAI_API_KEY: 'made-up', MCP_TOKEN: 'made-up' };
  const socket = join(HOME, '.local/state/serverfs/tunnel.sock');
  expect(parseEnv((await runServerFs(['tunnel'], { env })).stdout)).toEqual({
    ...SETTINGS,
    HOME,
    HTTPS_PROXY,
    MCP_STARTUP_WAIT_TIMEOUT: '24h',
    TUNNEL_CLIENT_CODEX_APP_SERVER_CMD: '/bin/false',
    HEALTH_UNIX_SOCKET: socket,
  });
  expect(statSync(dirname(socket)).mode & 0o777).toBe(0o700);
});

test("the client's status is passed on, and a signal stops it", async () => {
  expect(await runServerFs(['tunnel'], { env: userWith('exit 2') })).toMatchObject({ code: 2 });
  const tunnel = startServerFs(['tunnel'], { env: userWith('echo $$; exec /bin/sleep 600') });
  const [pid] = await once(tunnel.child.stdout, 'data');
  await tunnel.stop();
  expect(() => process.kill(Number(pid), 0)).toThrow('ESRCH');
});

test.each([
  ['tunnel-client is not installed', undefined, SETTINGS],
  ['whole id', 'exit 0', { ...SETTINGS, CONTROL_PLANE_TUNNEL_ID: 'my-tunnel' }],
  ['CONTROL_PLANE_API_KEY is not in', 'exit 0', { ...SETTINGS, CONTROL_PLANE_API_KEY: '' }],
])('it refuses with "%s"', async (cause, script, settings) => {
  expect(await runServerFs(['tunnel'], { env: userWith(script, settings) })).toMatchObject({
    code: 2,
    lines: [expect.stringContaining(cause)],
  });
});
