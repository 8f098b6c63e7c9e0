import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { startServerFs } from '../support/start-server.js';
import { INSTALL_TIMEOUT_MS } from './support/checkout.js';
import { installConformanceSuite } from './support/install.js';

/** The suite's other scenarios need its own sample tools, prompts or resources. */
const SCENARIOS = {
  '2025-11-25': [
    'server-initialize',
    'ping',
    'tools-list',
    'resources-list',
    'dns-rebinding-protection',
  ],
  '2026-07-28': [
    'server-stateless',
    'tools-list',
    'resources-list',
    'http-header-validation',
    'dns-rebinding-protection',
  ],
};

/** Four checks of `server-stateless` call a sample tool too, and say that they could not run. */
const NEEDS_SAMPLE_TOOL = /^Not testable: server does not list the diagnostic tool/;

test('the MCP conformance scenarios that apply to any server pass, on both protocol revisions', {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  const suite = await installConformanceSuite();
  const flags = ['--write', '--binary', '--extras', '--http', '0', '--no-auth'];
  const { url } = await startServerFs([scratch(), ...flags]).waitForLog('startup');

  for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
    for (const scenario of scenarios) {
      const checks = await runScenario(suite, String(url), revision, scenario);
      const name = `${scenario} on ${revision}`;
      const failures = checks.filter(
        ({ status, errorMessage }) => status === 'FAILURE' && !NEEDS_SAMPLE_TOOL.test(errorMessage),
      );
      expect.soft(failures, name).toEqual([]);
      expect
        .soft(
          checks.map(({ status }) => status),
          name,
        )
        .toContain('SUCCESS');
    }
  }
});

async function runScenario(suite: string, url: string, revision: string, scenario: string) {
  const output = scratch();
  await execa({
    reject: false,
  })`${suite} server --url ${url} --spec-version ${revision} --scenario ${scenario} -o ${output}`;
  const [run] = readdirSync(output);
  return JSON.parse(readFileSync(join(output, run!, 'checks.json'), 'utf8'));
}
