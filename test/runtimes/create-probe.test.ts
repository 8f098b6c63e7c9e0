import { readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RUNTIME_NAMES } from '../../runtimes/registry.js';
import { INSTALLED_RUNTIMES } from '../support/providers.js';
import { scratch } from '../support/scratch.js';
import { askVersion, setUp } from './harness.js';

test.each(INSTALLED_RUNTIMES)('the probe of %s finds its version', async (name) => {
  const { runtime, endpoint } = await setUp(name);
  expect(await runtime.probe(askVersion)).toEqual({
    available: true,
    version: expect.stringMatching(/^\d+\.\d+\.\d+$/),
  });
  expect(endpoint.requests).toEqual([]);
});

test.each(RUNTIME_NAMES)(
  'a missing %s says how to install it, and a start that fails names its cause',
  async (name) => {
    const agent = await setUp(name, () => ({ settings: { bin: 'not-installed' } }));
    const remedy = expect.stringMatching(`npm install -g .* SERVERFS_${name.toUpperCase()}_BIN`);
    expect(await agent.runtime.probe(askVersion)).toEqual({
      available: false,
      missing: true,
      detail: remedy,
    });
    await expect(agent.run('Hello.')).rejects.toMatchObject({
      code: 'AGENT_RUNTIME_UNAVAILABLE',
      message: expect.stringMatching(/could not be started \(ENOENT\).*serverfs doctor/),
    });
  },
);

test('a good answer is remembered until the executable is replaced', async () => {
  const cli = await createCli('echo cli 1.0.0');
  await Promise.all([cli.probe(), cli.probe()]);
  expect(await cli.probe()).toEqual({ available: true, version: '1.0.0' });
  expect(cli.starts()).toBe(1);

  cli.install('echo 2.0.0-beta.1 "(CLI)"');
  expect(await cli.probe()).toEqual({ available: true, version: '2.0.0-beta.1' });
});

test.each([
  ['codex', '0.99.0', '0.177.0'],
  ['claude', '2.1.241', '2.1.248'],
  ['qoder', '1.1.9', '1.1.49'],
])(
  '%s %s is unavailable, with the remedy, until it is updated to %s',
  async (name, old, oldest) => {
    const cli = await createCli(`echo ${old}`, { name });
    expect(await cli.probe()).toEqual({
      available: false,
      missing: true,
      detail: expect.stringMatching(`${old} is too old: ServerFS needs ${oldest} .*npm install -g`),
    });

    cli.install(`echo ${oldest}`);
    expect(await cli.probe()).toEqual({ available: true, version: oldest });
  },
);

test("npm's launcher script runs although the PATH has no node", async () => {
  const bin = createRequire(import.meta.url).resolve('@openai/codex/bin/codex.js');
  const codex = await setUp('codex', () => ({ settings: { bin }, env: { PATH: scratch() } }));
  expect(await codex.runtime.probe(askVersion)).toMatchObject({ available: true });
  expect((await codex.run('Hello.')).result).toBe('ok');
});

test('an interpreter that is missing is named', async () => {
  const cli = await createCli('exec /usr/bin/env node launcher.js');
  expect(await cli.probe()).toMatchObject({
    missing: true,
    detail: expect.stringContaining('needs `node`, which is not on the PATH'),
  });
});

test('a bad answer names the fault, and is asked for again', async () => {
  const cli = await createCli('exit 3');
  const broken = { available: false, missing: false, detail: expect.stringContaining('status 3') };
  expect([await cli.probe(), await cli.probe()]).toEqual([broken, broken]);
  expect(cli.starts()).toBe(2);
});

test('a CLI that never answers is given up on', async () => {
  const cli = await createCli('/bin/sleep 600', { probeTimeoutMs: 50 });
  expect(await cli.probe()).toMatchObject({ detail: expect.stringContaining('no answer') });
});

/** A shell script, found on the PATH through a link as npm would install it. */
async function createCli(body: string, { name = 'codex', probeTimeoutMs = 60_000 } = {}) {
  const root = scratch({ starts: '' });
  const install = (next: string) => {
    const source = `#!/bin/sh\necho >> ${root}/starts\n${next}`;
    writeFileSync(join(root, 'next'), source, { mode: 0o755 });
    renameSync(join(root, 'next'), join(root, 'real'));
  };
  install(body);
  symlinkSync('real', join(root, 'cli'));
  const { runtime } = await setUp(name, () => ({
    settings: { bin: 'cli', probeTimeoutMs },
    env: { PATH: `${root}/absent:${root}` },
  }));
  return {
    install,
    probe: () => runtime.probe(askVersion),
    starts: () => readFileSync(join(root, 'starts')).length,
  };
}
