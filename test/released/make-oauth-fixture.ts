/**
 * Makes a release log clients in, and keeps its `oauth/` folder with the secrets that it gave out.
 *
 *     npx tsx test/released/make-oauth-fixture.ts BUILT_CHECKOUT_OF_THE_RELEASE test/released/NAME-oauth.tar.gz
 *
 * A fixture is made once and never again.
 */
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execaSync } from 'execa';
import { fetchVia } from '../oauth/support/http.js';
import { oauthClient, PASSWORD, REDIRECT, register } from '../oauth/support/oauth-client.js';
import { makeIdentity } from '../oauth/support/site.js';

const [release, output] = process.argv.slice(2).map((path) => resolve(path)) as [string, string];
const { spawnServerFs } = await import(join(release, 'test/support/server-process.ts'));

const root = mkdtempSync(join(tmpdir(), 'serverfs-'));
const [workdir, stateDir] = [join(root, 'app'), join(root, 'state')];
mkdirSync(workdir);
const setter = spawnServerFs(['clients', 'password', '--state-dir', stateDir]);
setter.child.stdin.end(PASSWORD);
await setter.exited;
await setter.stop();

const document = {
  client_id: 'https://app.test/client.json',
  client_name: 'With a document',
  redirect_uris: [REDIRECT],
  grant_types: ['authorization_code', 'refresh_token'],
};
const identity = makeIdentity(root);
const host = createServer(identity, (_, response) => response.end(JSON.stringify(document)));
await once(host.listen(0, '127.0.0.1'), 'listening');
const { port } = host.address() as AddressInfo;

const origin = 'https://serverfs.test';
const flags = ['--write', '--state-dir', stateDir, '--http', '0', '--public-url', origin];
const server = spawnServerFs([workdir, ...flags], {
  nodeArgs: ['--import', join(release, 'test/oauth/support/loopback-only.mjs')],
  env: { DOCUMENT_HOST: JSON.stringify({ port, ca: identity.cert }) },
});
const { url } = await server.waitForLog('startup');
const site = { origin, fetch: fetchVia(Number(new URL(url).port)) };

async function logIn({ client_id, client_secret }, scopes: string[], resource = `${origin}/mcp`) {
  const client = oauthClient(site, client_id, { credentials: () => ({ client_secret }) });
  const first = await client.exchange(await client.getCode(scopes, { resource }), { resource });
  const tokens = await client.refresh(first.refresh_token, { resource });
  return { client_id, client_secret, resource, ...tokens };
}

const withSecret = {
  client_name: 'With a secret',
  token_endpoint_auth_method: 'client_secret_post',
};
const logins = [
  await logIn(await register(site), ['read']),
  await logIn(await register(site, withSecret), ['read', 'write'], `${origin}/mcp/`),
  await logIn({ ...document, client_secret: undefined }, ['write']),
];
const unapproved = (await register(site)).client_id;
const lister = spawnServerFs(['clients', 'list', '--json', '--state-dir', stateDir]);
const { clients } = JSON.parse((await lister.child.stdout.toArray()).join(''));
await Promise.all([lister.stop(), server.stop()]);
host.close();

const record = { madeAt: Math.floor(Date.now() / 1000), document, logins, unapproved, clients };
writeFileSync(join(stateDir, 'record.json'), JSON.stringify(record, null, 2));
const plain = ['--owner=0', '--group=0', '--numeric-owner', '--sort=name'];
execaSync('tar', ['-czf', output, ...plain, 'oauth', 'record.json'], { cwd: stateDir });
rmSync(root, { recursive: true });
