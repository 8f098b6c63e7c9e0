import { test } from 'vitest';
import { INSTALL_TIMEOUT_MS } from './support/checkout.js';
import { expectInstallWorks } from './support/expect-working.js';
import { gitUrl, install } from './support/install.js';

test('installed from a git URL, serverfs serves files and runs tasks', {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  await expectInstallWorks(await install(await gitUrl(), 'serverfs'));
});
