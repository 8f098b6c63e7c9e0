import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { readEnvironment } from '../../settings/environment.js';
import { freePort } from '../oauth/support/site.js';
import { createProviders } from './providers.js';
import { scratch } from './scratch.js';
import { runServerFs } from './start-server.js';

export const TUNNEL_ID = `tunnel_${'a1'.repeat(16)}`;

export const tunnelFlags = async () => [
  `--tunnel-id=${TUNNEL_ID}`,
  '--tunnel-key-file=key',
  '--port',
  String(await freePort()),
];

/** Somebody with Codex, before `serverfs init`. Their tunnel client prints its variables and crashes. */
export function newUser() {
  const HOME = scratch({
    'my app/a.txt': 'hello',
    'my app/package.json': '{ "scripts": { "test": "node --test" } }',
    'docs/b.txt': '',
    'bin/tunnel-client': '#!/bin/sh\n/usr/bin/env\nexit 2\n',
    key: 'sk-1\r\n',
  });
  const codex = createProviders(scratch(), { url: 'http://127.0.0.1:9' }).env.SERVERFS_CODEX_BIN;
  symlinkSync(process.execPath, join(HOME, 'bin/node'));
  symlinkSync(codex, join(HOME, 'bin/codex'));
  chmodSync(join(HOME, 'bin/tunnel-client'), 0o755);
  const env: Record<string, string> = { HOME, PATH: `${HOME}/bin:/usr/bin:/bin` };
  const envFile = join(HOME, '.config/serverfs/settings.env');
  const run = (...args: string[]) => runServerFs(args, { env, nodeArgs: ['--'] });
  return {
    HOME,
    env,
    envFile,
    units: join(HOME, '.config/systemd/user'),
    settings: () => readEnvironment(envFile, {}),
    run,
    init: (...args: string[]) => run('init', ...args),
  };
}
