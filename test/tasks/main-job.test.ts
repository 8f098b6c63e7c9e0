import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REJECTED_MODEL, script, step } from '../support/model-endpoint.js';
import { workOf } from '../support/processes.js';
import { startAgentServer } from './agent-server.js';

const ECHO_MODEL = [step.say('{model}')];

test.each([
  ['v1', 'stdio'],
  ['v1', 'http'],
  ['v2', 'stdio'],
  ['v2-2026', 'http'],
] as const)(
  'the %s client on %s lists models, runs a task on one and approves its command',
  async (client, transport) => {
    const { call, run, respond, endpoint, workdir, pid } = await startAgentServer('codex', {
      client,
      transport,
    });
    expect(await call('list_agent_runtimes')).toMatchObject({
      runtimes: [{ name: 'codex', available: true }],
    });

    const { models, status } = await call('list_agent_models', { runtime: 'codex' });
    expect([status, endpoint.requests, workOf(pid)]).toEqual(['ok', [], []]);
    const model = models.find(({ is_default, hidden }) => !is_default && !hidden).id;

    const waiting = await run([step.escalate('echo hi > made.txt'), step.say('Made it.')], {
      model,
    });
    expect(waiting).toMatchObject({
      status: 'waiting_for_approval',
      pending_request: {
        payload: {
          category: 'command',
          command_display: expect.stringContaining('echo hi > made.txt'),
        },
      },
    });
    expect(existsSync(join(workdir, 'made.txt'))).toBe(false);

    expect(await respond(waiting)).toMatchObject({
      status: 'succeeded',
      final_response: 'Made it.',
      requested_model: model,
    });
    expect(await call('read_text_file', { workdir: 'app', path: 'made.txt' })).toMatchObject({
      content: 'hi\n',
    });
    expect(endpoint.requests.map((request) => request.model)).toEqual([model, model]);
    expect(workOf(pid)).toEqual([]);
  },
);

test("without a model the endpoint sees the one in Codex's config, also after a task that chose another", async () => {
  const { run, endpoint } = await startAgentServer('codex', {
    user: { codex: 'model = "from-config"' },
  });
  await run(ECHO_MODEL, { model: 'chosen' });
  expect(await run(ECHO_MODEL)).toMatchObject({
    final_response: 'from-config',
    requested_model: null,
  });
  expect(endpoint.requests.map(({ model }) => model)).toEqual(['chosen', 'from-config']);
});

test.each(['codex', 'claude', 'qoder'] as const)(
  'a model that %s rejects fails the task, and no other is tried',
  async (runtime) => {
    const user = { claude: { fallbackModel: ['haiku'] } };
    const { run, endpoint, providers } = await startAgentServer(runtime, { user });
    const settings = readFileSync(providers.settingsFiles[runtime]);
    expect(await run(ECHO_MODEL, { model: REJECTED_MODEL })).toMatchObject({
      status: 'failed',
      error_code: 'AGENT_PROVIDER_ERROR',
    });
    expect(new Set(endpoint.requests.map(({ model }) => model))).toEqual(new Set([REJECTED_MODEL]));
    expect(readFileSync(providers.settingsFiles[runtime])).toEqual(settings);
  },
);

test('a client that gives up and submits again with its key gets the same task; another model conflicts', async () => {
  const { client, call, fail, endpoint } = await startAgentServer('codex');
  const gate = endpoint.gate();
  const prompt = script(gate.step, step.say('Once.'));
  const args = {
    runtime: 'codex',
    workdir: 'app',
    prompt,
    model: 'a',
    idempotency_key: 'k',
    wait_seconds: 45,
  };

  const impatience = new AbortController();
  const first = client.callTool({ name: 'submit_agent_task', arguments: args }, undefined, {
    signal: impatience.signal,
  });
  await gate.reached;
  impatience.abort();
  await expect(first).rejects.toThrow(/abort/i);

  const retry = call('submit_agent_task', args);
  gate.release();
  expect(await retry).toMatchObject({ status: 'succeeded', task: { final_response: 'Once.' } });
  expect(endpoint.requests).toHaveLength(1);
  expect(await fail('submit_agent_task', { ...args, model: 'b' })).toMatchObject({
    code: 'AGENT_IDEMPOTENCY_CONFLICT',
  });
});

test('a missing codex gets one line with the remedy, and harms nothing else', async () => {
  const { waitForLine, lines, call, fail } = await startAgentServer('codex', {
    env: { SERVERFS_CODEX_BIN: '/no/such/codex' },
  });
  const remedy = await waitForLine(/^serverfs: /);
  expect(remedy).toMatch(/codex.*install/i);
  expect(
    await fail('submit_agent_task', { runtime: 'codex', workdir: 'app', prompt: 'hi' }),
  ).toMatchObject({ code: 'AGENT_RUNTIME_UNAVAILABLE' });
  expect(await call('list_agent_models', { runtime: 'codex' })).toMatchObject({
    status: 'unavailable',
    detail: expect.stringMatching(/install/i),
  });
  await call('create_text_file', { workdir: 'app', path: 'a.txt', content: '' });
  expect(lines.filter((line) => !line.startsWith('{'))).toEqual([remedy]);
});

test('Qoder: an empty list of models is unavailable, not an empty catalog', async () => {
  const { call } = await startAgentServer('qoder', {
    user: { qoder: { standIn: { models: [] } } },
  });
  expect(await call('list_agent_models', { runtime: 'qoder' })).toMatchObject({
    status: 'unavailable',
    scope: 'none',
    source: 'qoder',
    models: [],
  });
});

test('half an emoji in a prompt reaches the model as a replacement character', async () => {
  const { call, endpoint } = await startAgentServer('codex');
  const args = { runtime: 'codex', workdir: 'app', prompt: 'cut \uD83D', wait_seconds: 45 };
  expect(await call('submit_agent_task', args)).toMatchObject({ status: 'succeeded' });
  expect(endpoint.requests[0]!.prompt).toContain('cut \uFFFD');
});
