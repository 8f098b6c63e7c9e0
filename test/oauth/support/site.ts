import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer as createTlsServer } from 'node:https';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaSync } from 'execa';
import { setPassword } from '../../../oauth/password.js';
import { sha256 } from '../../../oauth/store.js';
import { listenOnLoopback } from '../../support/listen.js';
import { scratch } from '../../support/scratch.js';
import { runServerFs, startServerFs } from '../../support/start-server.js';
import { fetchVia } from './http.js';
import { PASSWORD } from './oauth-client.js';

const LOOPBACK_ONLY = fileURLToPath(new URL('loopback-only.mjs', import.meta.url));

export type Site = Awaited<ReturnType<typeof startSite>>;

/**
 * The built `serverfs` with OAuth and one writable workdir, `app`. Whatever it fetches comes from
 * `documents`, on loopback. `fetch` reaches it directly, as a proxy at `origin` would.
 */
export async function startSite({
  origin = 'https://serverfs.test',
  port = 0,
  flags = ['--write'],
  hasPassword = true,
  env = {},
} = {}) {
  const workdir = scratch({ 'a.txt': 'hello\n' });
  const stateDir = join(scratch(), 'state');
  if (hasPassword) await setPassword(stateDir, PASSWORD);

  const identity = makeIdentity(scratch());
  const documents = new Map<string, object | URL>();
  const fetched: string[] = [];
  const documentHost = createTlsServer(identity, ({ headers, url }, response) => {
    fetched.push(`https://${headers.host}${url}`);
    const found = documents.get(fetched.at(-1)!);
    if (found instanceof URL) response.writeHead(302, { location: found.href }).end();
    else response.writeHead(found ? 200 : 404).end(JSON.stringify(found));
  });
  const host = { port: await listenOnLoopback(documentHost), ca: identity.cert };

  async function start(publicUrl: string) {
    const http = ['--http', String(port), '--public-url', publicUrl];
    const server = startServerFs([`app=${workdir}`, '--state-dir', stateDir, ...http, ...flags], {
      nodeArgs: ['--import', LOOPBACK_ONLY],
      env: {
        DOCUMENT_HOST: JSON.stringify(host),
        SERVERFS_CODEX_BIN: '/nonexistent/codex',
        ...env,
      },
    });
    port = Number(new URL(String((await server.waitForLog('startup')).url)).port);
    return server;
  }

  const site = {
    server: await start(origin),
    origin,
    port,
    fetch: fetchVia(port),
    workdir,
    stateDir,
    identity,
    documents,
    fetched,
    storedFiles: () =>
      readdirSync(join(stateDir, 'oauth')).map((name) => join(stateDir, 'oauth', name)),
    async restart(publicUrl = origin) {
      await site.server.stop();
      site.server = await start(publicUrl);
    },
    clients: (...args: string[]) => runServerFs(['clients', ...args, '--state-dir', stateDir]),
    listed: async () => JSON.parse((await site.clients('list', '--json')).stdout).clients,
  };
  return site;
}

export function changeRecord({ stateDir }: Site, kind: string, secret: string, change: object) {
  const path = join(stateDir, 'oauth', `${kind}.${sha256(secret)}.json`);
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...change }));
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** One certificate for the proxy and for the vendors' hosts, all of which are on loopback. */
export function makeIdentity(cwd: string) {
  const names = ['localhost', 'chatgpt.com', 'claude.ai', 'app.test', 'private.test'];
  const key = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key';
  const alternatives = `subjectAltName=${names.map((name) => `DNS:${name}`).join(',')}`;
  const request = `req -x509 ${key} -subj /CN=tests -addext ${alternatives} -out cert`;
  execaSync('openssl', request.split(' '), { cwd });
  const [keyFile, certFile] = [join(cwd, 'key'), join(cwd, 'cert')];
  return { keyFile, certFile, key: readFileSync(keyFile), cert: readFileSync(certFile, 'utf8') };
}
