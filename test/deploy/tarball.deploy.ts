import { expect, test } from 'vitest';
import { INSTALL_TIMEOUT_MS } from './support/checkout.js';
import { expectInstallWorks } from './support/expect-working.js';
import { install, pack } from './support/install.js';

test('the tarball holds the build and nothing else of the checkout', async () => {
  const { paths } = await pack();
  expect(paths).toEqual(
    expect.arrayContaining([
      'package.json',
      'dist/cli/main.js',
      'dist/linux/guard/main.js',
      'dist/THIRD-PARTY-LICENSES.txt',
      'dist/node_modules/@anthropic-ai/claude-agent-sdk/LICENSE.md',
      'dist/node_modules/@qoder-ai/qoder-agent-sdk/LICENSE',
    ]),
  );
  const belongs =
    /^(?:package\.json|README[\w.-]*\.md|LICENSE|node_modules\/dotenv\/.+|dist\/(?!build\/|cache\/).+)$/;
  expect(paths.filter((path) => !belongs.test(path))).toEqual([]);
});

test('installed from a tarball, serverfs serves files and runs tasks', {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  await expectInstallWorks(await install((await pack()).tarball, 'serverfs'));
});
