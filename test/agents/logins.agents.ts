import { expect, test } from 'vitest';
import { setUp } from '../runtimes/harness.js';
import { modelIdFor, REAL_ACP_AGENTS } from '../support/acp-agents.js';
import { script, step } from '../support/model-endpoint.js';
import { runServerFs } from '../support/start-server.js';

test.each(REAL_ACP_AGENTS)('%s gives its login command when its key is refused', async (name) => {
  const { run } = await setUp(name);
  await expect(run(script(step.fail(401)))).rejects.toThrow(`is not logged in. Run \`${name}`);
});

// Copilot CLI needs a login only outside its offline mode, where it would leave this machine.
test.each([
  ['gemini', { env: { GEMINI_API_KEY: undefined } }],
  ['qwen', { qwen: { security: {}, model: {}, modelProviders: {} } }],
])('%s gives its login command when it has no login', async (name, world) => {
  const { run } = await setUp(name, () => world);
  await expect(run('Hello.')).rejects.toThrow(`is not logged in. Run \`${name}`);
});

test("opencode with no login gives its login command, and uses its makers' model only if that is chosen", async () => {
  const { run, models } = await setUp('opencode', (_cwd, url) => ({
    opencode: {
      model: undefined,
      enabled_providers: ['opencode'],
      provider: { opencode: { options: { baseURL: `${url}/opencode/v1` } } },
    },
  }));
  await expect(run('Hello.')).rejects.toThrow(/opencode\/big-pickle.*Run `opencode auth login`/);
  expect(models()).toEqual([]);
  await run('Hello.', { model: 'opencode/big-pickle' });
  expect(models()).toContain('big-pickle');
});

test.each(REAL_ACP_AGENTS)('%s passes doctor --live', async (name) => {
  const { env } = (await setUp(name)).providers;
  const args = ['--live', '--runtime', name, '--model', modelIdFor(name, 'first-model'), '--json'];
  const { checks } = JSON.parse((await runServerFs(['doctor', ...args], { env })).stdout);
  expect(checks.filter(({ status }) => status === 'failed')).toEqual([]);
  expect(checks.filter(({ status }) => status === 'passed')).toHaveLength(5);
});
