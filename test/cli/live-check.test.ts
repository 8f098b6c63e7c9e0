import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CONTINUATION, DEFAULT, FIRST, JEV, SETTINGS, setUp } from './live-check-fixture.js';

test('Codex: lists models, runs the given one twice and its own once, and leaves no trace', async () => {
  // With these, Codex would save its trust in the project if it were left to itself.
  const user = { codex: 'model = "users-own"\nsandbox_mode = "workspace-write"' };
  const { run, endpoint, jev, providers, modelsAsked, leftovers } = await setUp(user);
  const { outcome, passed, evidence } = await run('codex', 'chosen', jev.env);

  expect(outcome).toEqual({ code: 0, ok: true, failed: [], notDone: [] });
  expect(passed).toEqual([
    'The runtime is installed',
    'Discovery answers ok',
    "The ids are those of Codex's own model/list",
    FIRST,
    CONTINUATION,
    DEFAULT,
    JEV,
    SETTINGS,
  ]);
  expect(modelsAsked()).toEqual(['chosen', 'chosen', 'users-own']);
  expect(endpoint.requests.map(({ prompt }) => prompt.includes('heliotrope'))).toEqual([
    true,
    true,
    false,
  ]);
  expect(evidence('Discovery answers ok')).toContain('chosen is not listed');
  expect(evidence(FIRST)).toContain('model.requested "chosen"');
  expect(evidence(DEFAULT)).toContain('requested_model null');
  expect(evidence(SETTINGS)).toContain(`${providers.settingsFiles.codex}: still sha256 `);
  expect(leftovers()).toEqual([]);
  expect(readdirSync(providers.home)).not.toContain('.local');
});
