import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { createBrowser } from '../oauth/support/http.js';
import { allowing, register } from '../oauth/support/oauth-client.js';
import { startProxiedSite } from '../oauth/support/proxy.js';
import { freePort } from '../oauth/support/site.js';
import { scratch } from '../support/scratch.js';
import { INSTALL_TIMEOUT_MS } from './support/checkout.js';
import { installConformanceSuite } from './support/install.js';

test("the MCP conformance suite's authorization scenarios pass behind nginx", {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  const suite = await installConformanceSuite();
  const site = await startProxiedSite();
  const port = await freePort();
  const { client_id } = await register(site, {
    redirect_uris: [`http://127.0.0.1:${port}/callback`],
  });
  const output = scratch();
  const run = execa({
    env: { NODE_EXTRA_CA_CERTS: site.identity.certFile },
  })`${suite} authorization --url ${site.origin} --client-id=${client_id} --resource ${site.origin}/mcp --port ${port} -o ${output}`;
  onTestFinished(() => void run.kill());

  // The suite prints an address, and waits for the owner to approve there.
  for await (const line of run) {
    const [address] = /https:\S+\/oauth\/authorize\?\S+/.exec(line) ?? [];
    if (!address) continue;
    const browser = createBrowser(site.fetch, site.origin);
    const { leftFor } = await browser.submit(
      (await browser.visit(address)).url,
      allowing(['read']),
    );
    await fetch(leftFor!);
  }

  const scenarios = readdirSync(output, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('checks.json'))
    .map((name) => JSON.parse(readFileSync(join(output, name), 'utf8')));
  expect(scenarios).toHaveLength(2);
  for (const checks of scenarios) {
    expect(checks).not.toEqual([]);
    expect(checks.filter(({ status }) => status !== 'SUCCESS')).toEqual([]);
  }
});
