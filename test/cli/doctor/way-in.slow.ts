import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { startProxiedSite } from '../../oauth/support/proxy.js';
import { freePort } from '../../oauth/support/site.js';
import { newUser, tunnelFlags } from '../../support/new-user.js';
import { writeFiles } from '../../support/scratch.js';
import { runServerFs, startServerFs } from '../../support/start-server.js';

/** The last check, which is the first step that did not pass, and the verdict. */
const ending = ({ stdout }: { stdout: string }) =>
  stdout.slice([...stdout.matchAll(/^(?:ok|warn|FAIL) /gm)].at(-1)!.index).replace(/ +/g, ' ');

test('through the tunnel, it names the first step that fails', async () => {
  const { init, run, env, envFile } = newUser();
  const flags = await tunnelFlags();
  await init('~/docs', ...flags);
  const doctor = async () => ending(await run('doctor'));
  expect(await doctor()).toMatch(/^FAIL server .*ECONNREFUSED[^]*restart serverfs\.service/);

  const server = startServerFs(['--http', flags.at(-1)!, '--env-file', envFile], { env });
  await server.waitForLog('startup');
  expect(await doctor()).toMatch(/^FAIL tunnel health [^]*restart serverfs-tunnel\.service/);

  // These replies are those of the client's documentation.
  let ready: [number, string] = [503, 'mcp startup probe pending'];
  let polling: object = { status: 'degraded', details: { http_status: 401 } };
  const health = createServer(({ url }, response) => {
    const [status, body] = url === '/readyz' ? ready : [200, JSON.stringify(polling)];
    response.writeHead(status).end(body);
  });
  onTestFinished(() => void health.close());
  const socket = /^HEALTH_UNIX_SOCKET=(.+)/m.exec((await run('tunnel')).stdout)![1]!;
  await once(health.listen(socket), 'listening');
  expect(await doctor()).toMatch(/^FAIL tunnel health .*probe pending/);
  ready = [200, 'ready'];
  expect(await doctor()).toMatch(/^FAIL tunnel OpenAI refuses the key/);
  polling = { status: 'unknown' };
  expect(await doctor()).toMatch(/^warn tunnel [^]*is not proved/);
  polling = { status: 'ok' };
  expect(await doctor()).toMatch(/^ok tunnel [^]*No fault found/);
});

test('at a public address, it goes through TLS and discovery to the tools', async () => {
  const { workdir, stateDir, port, origin, identity } = await startProxiedSite();
  const args = ['doctor', workdir, '--state-dir', stateDir, '--http', String(port)];
  const doctor = (url: string, env = {}) => runServerFs([...args, '--public-url', url], { env });
  const trusting = { NODE_EXTRA_CA_CERTS: identity.certFile };

  expect(ending(await doctor(origin))).toMatch(/^FAIL public address .*SELF_SIGNED/);
  const closed = `https://localhost:${await freePort()}`;
  expect(ending(await doctor(closed, trusting))).toMatch(/^FAIL public address .*ECONNREFUSED/);
  const passed = await doctor(origin, trusting);
  expect(passed.stdout).toMatch(/^ok +tools +https:\S+ lists \d+ tools/m);
  expect(ending(passed)).toMatch(/^warn internet .*no public IPv4/);
});

test('a server that is started by hand need not run yet, but is not called faultless', async () => {
  const result = await newUser().run('doctor', '~/docs', '--http', String(await freePort()));
  expect([result.code, ending(result)]).toEqual([
    0,
    expect.stringMatching(/^warn server [^]*is not proved/),
  ]);
});

test("the tunnel's unit of 0.9.0 fails, until init has rewritten it", async () => {
  const { init, run, units } = newUser();
  await init('~/docs', ...(await tunnelFlags()));
  writeFiles(units, {
    'serverfs-tunnel.service': '[Service]\nExecStart=:/usr/bin/env tunnel-client run\n',
  });
  expect(await run('doctor', '~/docs')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/FAIL +units .*any local user/),
  });
  expect((await init('--yes', '--force')).code).toBe(0);
  expect((await run('doctor', '~/docs')).code).toBe(0);
});
