import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SECRET, startSite } from './site.js';

test("a registry's refusal names the setting that lets the login in, and that setting does", async () => {
  const registry = createServer(({ headers }, response) => {
    response.writeHead(headers.authorization === `Bearer ${SECRET}` ? 200 : 401).end('{}');
  });
  await once(registry.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => registry.close().closeAllConnections());
  const host = `127.0.0.1:${(registry.address() as AddressInfo).port}`;
  const files = {
    '.npmrc': `update-notifier=false\nregistry=http://${host}/\n//${host}/:_authToken=${SECRET}\n`,
  };
  const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };

  const closed = await startSite({ files, env });
  expect(JSON.stringify(await closed.run('npm ping'))).toContain(
    '~/.npmrc with SERVERFS_SANDBOX_READ',
  );
  const open = await startSite({ files, env: { ...env, SERVERFS_SANDBOX_READ: '~/.npmrc' } });
  expect(await open.run('npm ping')).toMatchObject({ exit_code: 0 });
});
