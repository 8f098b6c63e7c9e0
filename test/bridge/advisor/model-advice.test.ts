import { expect, test } from 'vitest';
import { choosing, failing } from '../../support/jev-server.js';
import { catalogOf, startAdvisor, TASK } from './fixtures.js';

const UNAVAILABLE = { status: 'unavailable', automatic: false };
const numbered = (count: number) => Array.from({ length: count }, (_, index) => `m${index}`);

test('completed advice carries every field and names the exact id', async () => {
  const { advisor, jev } = await startAdvisor(choosing({ model_recommendation: 'model_01' }));
  expect(await advisor.adviseModel(TASK, catalogOf('small', 'large'))).toEqual({
    status: 'completed',
    automatic: false,
    advisor_model: 'jev-1.13.0',
    recommended_model: 'large',
    confidence: 0.8,
    probabilities: { small: 0.25, large: 0.75 },
  });
  expect(jev.requests).toHaveLength(1);
});

test('an unsupported or empty catalog gives not_applicable, without a request', async () => {
  const { advisor, jev } = await startAdvisor();
  for (const status of ['unsupported', 'ok'] as const) {
    const advice = await advisor.adviseModel(TASK, { ...catalogOf(), status });
    expect(advice).toEqual({ status: 'not_applicable', automatic: false });
  }
  expect(jev.requests).toEqual([]);
});

test('a failed discovery gives unavailable, without a request', async () => {
  const { advisor, jev } = await startAdvisor();
  const failed = { ...catalogOf(), status: 'unavailable' as const };
  expect(await advisor.adviseModel(TASK, failed)).toEqual(UNAVAILABLE);
  expect(jev.requests).toEqual([]);
});

test('the catalog and the task are redacted', async () => {
  const { advisor, jev } = await startAdvisor();
  const task = { ...TASK, prompt: 'Log in with password=hunter2' };
  const context = { '200K': { token_count: 200_000 }, api_key: 'hunter3' };
  await advisor.adviseModel(task, catalogOf({ id: 'a', description: 'Bearer hunter4', context }));

  expect(jev.requests[0]!.state).toEqual({
    task: { ...TASK, prompt: 'Log in with password=<redacted>' },
    models: [
      {
        label: 'model_00',
        id: 'a',
        display_name: 'A model',
        description: 'Bearer <redacted>',
        context: { '200K': { token_count: 200_000 }, api_key: '<redacted>' },
      },
    ],
  });
  expect(JSON.stringify(jev.requests)).not.toContain('hunter');
});

test('disabled and hidden models are left out, and a repeated id counts once', async () => {
  const { advisor, jev } = await startAdvisor();
  const catalog = catalogOf(
    { id: 'off', enabled: false },
    { id: 'unlisted', hidden: true },
    { id: 'plain', enabled: null, hidden: null },
    'plain',
    { id: 'on', enabled: true, hidden: false },
  );
  const advice = await advisor.adviseModel(TASK, catalog);

  expect(advice.probabilities).toEqual({ plain: 0.75, on: 0.25 });
  expect(jev.requests[0]!.state.models).toMatchObject([{ id: 'plain' }, { id: 'on' }]);
});

test('odd ids survive the labels', async () => {
  const { advisor, jev } = await startAdvisor();
  const ids = ['model_01', 'model_00', 'org/模型:v1 [1m]', 'token=abc', 'constructor', '7', '"$&'];
  for (const [index, id] of ids.entries()) {
    jev.behaviour = choosing({ model_recommendation: `model_0${index}` });
    const advice = await advisor.adviseModel(TASK, catalogOf(...ids));
    expect(advice.recommended_model).toBe(id);
    expect(Object.keys(advice.probabilities!).sort()).toEqual(ids.toSorted());
  }
});

test('too many candidates, or none, gives unavailable, without a request', async () => {
  const { advisor, jev } = await startAdvisor();
  const hidden = { id: 'unlisted', hidden: true };
  expect(await advisor.adviseModel(TASK, catalogOf(...numbered(33)))).toEqual(UNAVAILABLE);
  expect(await advisor.adviseModel(TASK, catalogOf(hidden))).toEqual(UNAVAILABLE);
  expect(jev.requests).toEqual([]);

  const advice = await advisor.adviseModel(TASK, catalogOf(...numbered(32), hidden));
  expect(Object.keys(advice.probabilities!)).toEqual(numbered(32));
});

test('a Jev outage gives unavailable, and the next call asks again', async () => {
  const { advisor, jev } = await startAdvisor(failing(403));
  expect(await advisor.adviseModel(TASK, catalogOf('a', 'b'))).toEqual(UNAVAILABLE);
  jev.behaviour = choosing();
  expect(await advisor.adviseModel(TASK, catalogOf('a', 'b'))).toHaveProperty(
    'status',
    'completed',
  );
  expect(jev.requests).toHaveLength(2);
});
