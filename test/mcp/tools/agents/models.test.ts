import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { JEV_KEY } from '../../../support/jev-server.js';
import { script, step } from '../../../support/model-endpoint.js';
import { type Deployment, deploy } from './deployment.js';

let site: Deployment;
beforeAll(async () => {
  site = await deploy();
});
beforeEach(() => void site.calls.splice(0));
afterAll(() => site.close());

const task = { runtime: 'codex', workdir: 'app', prompt: script(step.say('ran on {model}')) };

async function run(args: object) {
  const { task: view } = await site.server.call('submit_agent_task', {
    ...task,
    ...args,
    wait_seconds: 45,
  });
  const audit = await site.server.waitForLog('tool_call', {
    tool: 'submit_agent_task',
    task_id: view.task_id,
  });
  return { view, audit };
}

test('the schema of list_agent_models requires only a runtime, and names no model', async () => {
  const { tools } = await site.server.client.listTools();
  const { required, properties } = tools.find(
    ({ name }) => name === 'list_agent_models',
  )!.inputSchema;
  expect(required).toEqual(['runtime']);
  expect(Object.keys(properties!)).toEqual([
    'runtime',
    'workdir',
    'task_prompt',
    'path',
    'profile',
  ]);
});

test('the allowlist filters the runtimes, and refuses the models of one that no workdir allows', async () => {
  const { runtimes } = await site.server.call('list_agent_runtimes');
  expect(runtimes).toMatchObject([{ name: 'codex', available: true, model_override: true }]);
  expect((await site.server.fail('list_agent_models', { runtime: 'qoder' })).code).toBe(
    'AGENT_RUNTIME_NOT_ALLOWED',
  );
  expect(site.sent('runtime.models')).toEqual([]);
});

test('the discovery shape maps to runtime.models with the runtime alone, and asks for no advice', async () => {
  const asked = site.jev.requests.length;
  const catalog = await site.server.call('list_agent_models', {
    runtime: 'codex',
    workdir: null,
    task_prompt: null,
    path: '',
  });
  expect(site.sent('runtime.models')).toEqual([{ runtime: 'codex' }]);
  expect(catalog).toMatchObject({ status: 'ok', scope: 'runtime_catalog' });
  expect(catalog).not.toHaveProperty('model_advice');
  expect(site.jev.requests).toHaveLength(asked);
  await site.server.waitForLog('tool_call', {
    tool: 'list_agent_models',
    status: 'ok',
    model_count: catalog.models.length,
  });
});

test('the advice shape carries all five arguments, makes no task or lease, and is never automatic', async () => {
  const tasksBefore = await site.bridge.call('task.list', {});
  const args = { runtime: 'codex', workdir: 'app', task_prompt: 'Tidy the parser', path: './src/' };
  const { model_advice: advice } = await site.server.call('list_agent_models', args);

  expect(site.sent('runtime.models')).toEqual([
    { ...args, path: 'src', profile: 'workspace-write' },
  ]);
  expect(advice).toMatchObject({
    status: 'completed',
    automatic: false,
    recommended_model: expect.any(String),
  });
  expect(await site.bridge.call('task.list', {})).toEqual(tasksBefore);
  expect(
    await site.server.call('create_directory', { workdir: 'app', path: 'unlocked' }),
  ).toMatchObject({ created: true });
  await site.server.waitForLog('tool_call', { advice_status: 'completed' });
  expect(site.server.lines.join()).not.toMatch(new RegExp(`Tidy the parser|${JEV_KEY}`));

  const { view } = await run({});
  expect(view).toMatchObject({ status: 'succeeded', requested_model: null });
});

test.each([
  [{ workdir: 'app' }, 'INVALID_REQUEST'],
  [{ task_prompt: 'x' }, 'INVALID_REQUEST'],
  [{ path: 'src' }, 'INVALID_REQUEST'],
  [{ profile: 'review' }, 'INVALID_REQUEST'],
  [{ workdir: 'docs', task_prompt: 'x', profile: 'workspace-write' }, 'AGENT_PROFILE_NOT_ALLOWED'],
  [{ workdir: 'app', task_prompt: 'x', path: '..' }, 'PATH_OUTSIDE_WORKDIR'],
])('a call for models with %j is neither shape, or breaks the policy: %s', async (args, code) => {
  expect((await site.server.fail('list_agent_models', { runtime: 'codex', ...args })).code).toBe(
    code,
  );
  expect(site.calls).toEqual([]);
});

const OWN_POLICY = {
  filters: expect.objectContaining({ extra_deny_globs: ['*.private'] }),
  needs_sandbox: true,
};

test('a null counts as an argument that was left out', async () => {
  const nulls = {
    model: null,
    correlation_id: null,
    idempotency_key: null,
    continue_from_task_id: null,
  };
  const receipt = await site.server.call('submit_agent_task', { ...task, ...nulls });
  expect(receipt).not.toHaveProperty('task');
  expect(site.sent('task.submit')).toEqual([
    { ...task, ...OWN_POLICY, path: '', profile: 'workspace-write', wait_seconds: 0 },
  ]);

  const ended = await site.server.call('get_agent_task', {
    task_id: receipt.task_id,
    wait_seconds: '45',
  });
  expect(ended.status).toBe('succeeded');
});

test('model is exact when given, and the audit has it', async () => {
  const model = 'Vendor/Odd-1.5:beta[1m]';
  const { view, audit } = await run({ model });
  expect(site.sent('task.submit')).toMatchObject([{ model }]);
  expect(view).toMatchObject({ requested_model: model, final_response: `ran on ${model}` });
  expect(audit).toMatchObject({ model, runtime: 'codex', workdir: 'app', success: true });
  expect(site.server.lines.join()).not.toMatch(/MODEL-SCRIPT|ran on/);
});

test('the audit has the model only where safe: a credential in its place is left out', async () => {
  const { audit } = await run({ model: 'key-4eC39HqLyjWDarjtT1zdp7dc' });
  expect(audit).not.toHaveProperty('model');
});

test.each(['', ' padded', 'two\nlines', 'x'.repeat(513), 'é'.repeat(257)])(
  'the bounds of model are enforced before the Bridge is called (%#)',
  async (model) => {
    const { text } = await site.server.fail('submit_agent_task', { ...task, model });
    expect(text).toContain('INVALID_REQUEST: model: ');
    expect(site.calls).toEqual([]);
  },
);
