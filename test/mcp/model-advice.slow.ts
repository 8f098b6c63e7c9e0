import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import type { ModelEntry } from '../../contract/models.js';
import { type AdvisedServer, launchAdvisedServer } from '../support/advised-server.js';
import { BAD_ANSWERS, choosing, failing, holding, JEV_KEY } from '../support/jev-server.js';

const TASK = { workdir: 'shop', task_prompt: 'Fix the checkout test.' };

describe('with a Jev key', () => {
  let rig: AdvisedServer;
  beforeAll(async () => {
    rig = await launchAdvisedServer();
  });
  afterAll(() => rig.close());
  beforeEach(() => {
    rig.jev.behaviour = choosing({ model_recommendation: 'model_01' });
    rig.jev.requests.length = 0;
    rig.endpoint.requests.length = 0;
  });

  const advise = (runtime: string, args?: object) =>
    rig.server.call('list_agent_models', { runtime, ...TASK, ...args });

  test.each(['codex', 'qoder'])(
    'completed: a client gets advice with an exact %s id, submits with another, and that one runs',
    async (runtime) => {
      const { models, model_advice } = await advise(runtime);
      const offered = (models as ModelEntry[])
        .filter(({ hidden, enabled }) => !hidden && enabled !== false)
        .map(({ id }) => id);
      expect(model_advice).toEqual({
        status: 'completed',
        automatic: false,
        advisor_model: 'jev-1.13.0',
        recommended_model: offered[1],
        confidence: 0.8,
        probabilities: Object.fromEntries(offered.map((id) => [id, expect.any(Number)])),
      });
      expect(rig.jev.requests).toHaveLength(1);

      const other = offered.findLast((id) => id !== model_advice.recommended_model);
      const { task } = await rig.submit({ runtime, prompt: TASK.task_prompt, model: other });
      expect(task).toMatchObject({
        status: 'succeeded',
        requested_model: other,
        manifest: { model: { requested: other } },
      });
      expect(rig.endpoint.requests.map(({ model }) => model)).toEqual([other]);
      // Preflight is a request of its own.
      expect(rig.jev.requests).toHaveLength(2);
    },
  );

  test('`model` is never filled in from advice', async () => {
    const { model_advice } = await advise('codex');
    const { task } = await rig.submit({ runtime: 'codex', prompt: TASK.task_prompt });

    expect(task).toMatchObject({ status: 'succeeded', requested_model: null });
    expect(rig.endpoint.requests).toHaveLength(1);
    expect(rig.endpoint.requests[0]!.model).not.toBe(model_advice.recommended_model);
  });

  test('advice makes no task or lease, runs no agent and changes no setting', async () => {
    const tasks = await rig.server.call('list_agent_tasks');
    const settings = rig.providers.readSettings(rig.workdir);
    const held = holding();
    rig.jev.behaviour = held.behaviour;

    const advised = advise('codex');
    const release = await held.reached;
    // A lease would refuse this with WORKDIR_BUSY.
    await rig.server.call('create_text_file', { workdir: 'shop', path: 'a.txt', content: 'a' });
    release();

    expect((await advised).model_advice.status).toBe('completed');
    expect(await rig.server.call('list_agent_tasks')).toEqual(tasks);
    expect(rig.endpoint.requests).toEqual([]);
    expect(rig.providers.readSettings(rig.workdir)).toEqual(settings);
  });

  test('advice is optional: discovery alone asks Jev nothing', async () => {
    const catalog = await rig.server.call('list_agent_models', { runtime: 'qoder' });
    expect(catalog.status).toBe('ok');
    expect(catalog).not.toHaveProperty('model_advice');
    expect(rig.jev.requests).toHaveLength(0);
  });

  test('not_applicable: Claude has no catalog, and Jev gets no request', async () => {
    expect(await advise('claude')).toMatchObject({
      status: 'unsupported',
      models: [],
      model_advice: { status: 'not_applicable', automatic: false },
    });
    expect(rig.jev.requests).toHaveLength(0);
  });

  test('unavailable: a Jev outage blocks neither discovery nor a later submission', async () => {
    rig.jev.behaviour = failing(503);
    const { status, models, model_advice } = await advise('qoder');
    expect([status, model_advice]).toEqual(['ok', { status: 'unavailable', automatic: false }]);
    expect(rig.jev.requests).toHaveLength(2);

    const { task } = await rig.submit({ runtime: 'qoder', prompt: 'Go.', model: models[0].id });
    expect(task.status).toBe('succeeded');
    expect(rig.jev.requests).toHaveLength(4);
  });

  test.each(Object.entries(BAD_ANSWERS))(
    'unavailable: when Jev answers with %s, the catalog is unharmed',
    async (_, behaviour) => {
      const catalog = await rig.server.call('list_agent_models', { runtime: 'qoder' });
      rig.jev.behaviour = behaviour;
      expect(await advise('qoder')).toEqual({
        ...catalog,
        model_advice: { status: 'unavailable', automatic: false },
      });
      expect(rig.jev.requests).toHaveLength(1);
    },
  );

  test('Jev gets the task redacted, with no host path, and the audit gets no prompt', async () => {
    const task_prompt = `Use token=hunter2 in ${rig.workdir}/api`;
    const { models } = await advise('qoder', { path: './api/', task_prompt });
    const { state } = rig.jev.requests[0]!;
    expect(state.task).toEqual({
      runtime: 'qoder',
      workdir: 'shop',
      path: 'api',
      profile: 'workspace-write',
      prompt: 'Use token=<redacted> in <workdir>/api',
    });
    expect(JSON.stringify(state)).not.toContain(rig.root);

    const audited = { status: 'ok', model_count: models.length, advice_status: 'completed' };
    await rig.server.waitForLog('tool_call', { tool: 'list_agent_models', ...audited });
    expect(rig.server.lines.join('\n')).not.toContain('hunter2');
  });

  test.each([
    ['INVALID_REQUEST', { workdir: null }],
    ['INVALID_REQUEST', { task_prompt: null }],
    ['INVALID_REQUEST', { workdir: null, task_prompt: null, path: 'api' }],
    ['INVALID_REQUEST', { workdir: null, task_prompt: null, profile: 'review' }],
    ['WORKDIR_NOT_FOUND', { workdir: 'nowhere' }],
    ['PATH_NOT_FOUND', { path: 'missing' }],
    ['AGENT_PROMPT_TOO_LARGE', { task_prompt: 'é'.repeat(32_769) }],
  ])('a request refused with %s reaches no advisor (%#)', async (code, args) => {
    const request = { runtime: 'codex', ...TASK, ...args };
    expect(await rig.server.fail('list_agent_models', request)).toHaveProperty('code', code);
    expect(rig.jev.requests).toHaveLength(0);
  });
});

describe('without a Jev key, and with a broken Codex', () => {
  let rig: AdvisedServer;
  beforeAll(async () => {
    rig = await launchAdvisedServer({
      SERVERFS_JEV_API_KEY: undefined,
      TYPESAFE_API_KEY: JEV_KEY,
      SERVERFS_CODEX_BIN: '/bin/false',
    });
  });
  afterAll(() => rig.close());

  test('disabled: the catalog comes without advice, and Jev gets no request', async () => {
    const catalog = await rig.server.call('list_agent_models', { runtime: 'qoder', ...TASK });
    expect(catalog.status).toBe('ok');
    expect(catalog.model_advice).toEqual({ status: 'disabled', automatic: false });
    expect(rig.jev.requests).toHaveLength(0);
  });

  test('unavailable: a failed discovery comes before the missing key', async () => {
    expect(await rig.server.call('list_agent_models', { runtime: 'codex', ...TASK })).toMatchObject(
      {
        status: 'unavailable',
        models: [],
        model_advice: { status: 'unavailable', automatic: false },
      },
    );
    expect(rig.jev.requests).toHaveLength(0);
  });

  test('a submission carries no advice, and its manifest says why', async () => {
    const submitted = await rig.submit({ runtime: 'qoder', prompt: 'Go.' });
    expect(submitted).not.toHaveProperty('preflight');
    expect(submitted).not.toHaveProperty('routing_advice');
    expect(submitted.task.manifest.advisor).toEqual({
      enabled: false,
      preflight_status: 'disabled',
    });
    expect(rig.jev.requests).toHaveLength(0);
  });
});
