import { expect, test } from 'vitest';
import { INSTALL_TIMEOUT_MS } from './support/checkout.js';
import { expectFilesAndCodexWork } from './support/expect-working.js';
import { install, pack } from './support/install.js';

test('the tarball holds the build and nothing else of the checkout', async () => {
  const { paths } = await pack();
  expect(paths).toEqual(
    expect.arrayContaining(['package.json', 'dist/cli/main.js', 'dist/linux/guard/main.js']),
  );
  const belongs =
    /^(?:package\.json|README[\w.-]*\.md|LICENSE|dist\/(?!test\/|bench\/|scripts\/).+)$/;
  expect(paths.filter((path) => !belongs.test(path))).toEqual([]);
});

test('installed from a tarball, serverfs serves files and runs a Codex task', {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  await expectFilesAndCodexWork(await install((await pack()).tarball, 'serverfs'));
});
