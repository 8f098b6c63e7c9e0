import { readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { choosing, holding } from '../support/jev-server.js';
import { REJECTED_MODEL } from '../support/model-endpoint.js';
import { writeFiles } from '../support/scratch.js';
import { runServerFs, startServerFs } from '../support/start-server.js';
import {
  CONTINUATION,
  DEFAULT,
  FIRST,
  JEV,
  liveArgs,
  NO_FALLBACK,
  SETTINGS,
  setUp,
} from './live-check-fixture.js';

test("Claude: discovery is unsupported, and only this run's sessions are removed", async () => {
  const { run, providers, modelsAsked } = await setUp({ claude: { model: 'users-own' } });
  const projects = join(dirname(providers.settingsFiles.claude), 'projects');
  writeFiles(projects, { '-tmp-serverfs-live-other-project/session.jsonl': '' });
  const { outcome, passed } = await run('claude', 'chosen');

  expect(outcome).toEqual({ code: 0, ok: true, failed: [], notDone: [JEV] });
  expect(passed).toContain('Discovery answers unsupported');
  expect(modelsAsked()).toEqual(['chosen', 'chosen', 'users-own']);
  expect(readdirSync(projects)).toEqual(['-tmp-serverfs-live-other-project']);
});

test('Qoder: the report names the lines that could not be done, and why', async () => {
  const { providers, modelsAsked } = await setUp();
  const { code, stdout } = await runServerFs(liveArgs('qoder', 'qfmodel'), { env: providers.env });

  expect(code).toBe(0);
  expect(stdout).toContain('qfmodel is listed as free');
  expect(stdout).toContain(`passed    ${FIRST}\n`);
  expect(stdout).toContain(`not done  ${CONTINUATION}\n`);
  expect(stdout).toContain(`not done  ${NO_FALLBACK}\n            This needs an account`);
  expect(stdout).toMatch(/\n\d+ passed, 0 failed, \d not done\.\n$/);
  expect(modelsAsked()).toEqual(['qfmodel', 'qfmodel', expect.not.stringMatching('qfmodel')]);
});

test('Qoder: an account that is refused its default model passes, and gets no fallback', async () => {
  const { run, providers, modelsAsked } = await setUp({ qoder: { model: REJECTED_MODEL } });
  const listing = join(providers.home, 'qodercli.mjs');
  const source = `#!/usr/bin/env node
    if (process.argv.includes('--list-models')) console.log('MODEL\\nqfmodel\\nultimate');
    else await import(${JSON.stringify(providers.env.SERVERFS_QODER_BIN)});`;
  writeFileSync(listing, source, { mode: 0o755 });
  const { outcome, passed, evidence } = await run('qoder', 'qfmodel', {
    SERVERFS_QODER_BIN: listing,
  });

  expect(outcome).toMatchObject({ code: 0, failed: [] });
  expect(passed).toContain('The ids are in qodercli --list-models');
  expect(passed).toContain(NO_FALLBACK);
  expect(evidence(DEFAULT)).toContain('AGENT_PROVIDER_ERROR');
  expect(modelsAsked()).toEqual(['qfmodel', 'qfmodel', REJECTED_MODEL]);
});

test('a refused model fails the check, and no other is tried in its place', async () => {
  const { run, modelsAsked } = await setUp({ codex: 'model = "users-own"' });
  const { outcome, evidence } = await run('codex', REJECTED_MODEL);

  expect(outcome).toMatchObject({ code: 1, ok: false, failed: [FIRST] });
  expect(outcome.notDone).toContain(CONTINUATION);
  expect(evidence(FIRST)).toContain('AGENT_PROVIDER_ERROR');
  expect(modelsAsked()).toEqual([REJECTED_MODEL, 'users-own']);
});

test('a settings file that changes during the run fails the check', async () => {
  const { run, jev, providers } = await setUp();
  const held = holding();
  jev.behaviour = held.behaviour;
  const running = run('qoder', 'qfmodel', jev.env);
  const release = await held.reached;
  writeFileSync(providers.settingsFiles.qoder, '{"theme":"dark"}');
  jev.behaviour = choosing();
  release();
  const { outcome, evidence } = await running;

  expect(outcome).toMatchObject({ code: 1, failed: [SETTINGS] });
  expect(evidence(SETTINGS)).toContain(`${providers.settingsFiles.qoder}: was sha256 `);
});

test('a runtime that is not installed fails at once', async () => {
  const { run, providers, leftovers } = await setUp();
  const env = { SERVERFS_CODEX_BIN: join(providers.home, 'no-codex') };
  const { outcome, passed } = await run('codex', 'chosen', env);

  expect(outcome).toMatchObject({ code: 1, failed: ['The runtime is installed'] });
  expect([passed, leftovers()]).toEqual([[], []]);
});

test('Ctrl-C starts no further task, and still compares the settings and tidies up', async () => {
  const { jev, providers, modelsAsked, leftovers } = await setUp();
  const held = holding();
  jev.behaviour = held.behaviour;
  const { child, exited } = startServerFs(liveArgs('qoder', 'qfmodel'), {
    env: { ...providers.env, ...jev.env },
  });
  await held.reached;
  child.kill('SIGINT');

  expect(await text(child.stdout)).toContain(`passed    ${SETTINGS}`);
  expect(await exited).toEqual({ code: 1, signal: null });
  expect([modelsAsked(), leftovers()]).toEqual([[], []]);
});

test.each([
  ['no model', []],
  ['a model with outer whitespace', ['--model', ' sonnet']],
])('with %s nothing runs: it never picks one itself', async (_, model) => {
  const { providers, modelsAsked } = await setUp();
  const args = ['doctor', '--live', '--runtime', 'codex', ...model];
  const { code, stdout, lines } = await runServerFs(args, { env: providers.env });

  expect(code).not.toBe(0);
  expect(lines).toEqual([expect.stringContaining('model')]);
  expect([stdout, modelsAsked()]).toEqual(['', []]);
});
