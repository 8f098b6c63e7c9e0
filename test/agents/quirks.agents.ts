import { expect, test } from 'vitest';
import { always, discover, setUp } from '../runtimes/harness.js';
import { modelIdFor } from '../support/acp-agents.js';
import { script, step } from '../support/model-endpoint.js';

const ECHO_MODEL = script(step.say('{model}'));

test.each(['qwen', 'opencode'])(
  'an effort reaches the model of %s, for that task only',
  async (runtime) => {
    const { run, endpoint } = await setUp(runtime);
    const model = modelIdFor(runtime, 'first-model');
    const { sessionId } = await run(ECHO_MODEL, { model, effort: 'high' });
    expect(endpoint.requests.at(-1)!.body).toMatch(/effort":"high"/);
    await run(ECHO_MODEL, { resumeSessionId: sessionId });
    expect(endpoint.requests.at(-1)!.body.match(/effort":"(\w+)/)?.[1]).toBe(
      runtime === 'opencode' ? 'low' : undefined,
    );
  },
);

test('Copilot CLI: an effort that the model does not take fails the task', async () => {
  const { run, models } = await setUp('copilot');
  await expect(run(ECHO_MODEL, { effort: 'high' })).rejects.toMatchObject({
    code: 'AGENT_EFFORT_NOT_SUPPORTED',
  });
  expect(models()).toEqual([]);
});

test("Copilot CLI: an answer that begins like one of its errors is the model's answer", async () => {
  const { run } = await setUp('copilot');
  expect((await run(script(step.say('Error: none found')))).result).toBe('Error: none found');
});

// The other pairs of agent and ending cannot be told from a finished answer.
test.each([
  ['copilot', step.cutOff('Half of'), 'a limit on tokens'],
  ['copilot', step.refuse('No.'), 'refused'],
  ['opencode', step.refuse('No.'), 'refused'],
  ['gemini', step.say(''), 'without an answer'],
])('on %s the reply %j is no success', async (runtime, last, cause) => {
  await expect((await setUp(runtime)).run(script(last))).rejects.toThrow(cause);
});

test('Gemini CLI: a model that it lists is sent exactly, and one that it would swap is refused', async () => {
  const { run, runtime, models } = await setUp('gemini');
  await expect(run(ECHO_MODEL, { model: 'gemini-2.5-flash' })).rejects.toThrow('may run another');
  expect(models()).toEqual([]);
  const model = (await discover(runtime)).models.find(({ id }) => id.endsWith('-flash'))!.id;
  expect(await run(ECHO_MODEL, { model })).toMatchObject({ result: model, warnings: [] });
});

test('Qwen Code: a question is answered', async () => {
  const { run } = await setUp('qwen');
  const { questions, result } = await run(script(step.ask('Colour?'), step.say('{result}')), {
    ask: async () => [{ question_id: 'q0', selected_option_ids: ['Blue'] }],
  });
  expect(questions).toMatchObject([
    { prompt: 'Colour?', options: [{ label: 'Red' }, { label: 'Blue' }] },
  ]);
  expect(result).toContain('Blue');
});

test("Qwen Code: the user's fallback models do not replace a chosen one", async () => {
  const { run, models } = await setUp('qwen', () => ({ qwen: { modelFallbacks: 'second-model' } }));
  await expect(run(script(step.fail(503)), { model: 'first-model(openai)' })).rejects.toThrow(
    '503',
  );
  expect(new Set(models())).toEqual(new Set(['first-model']));
  await expect(run(script(step.fail(503)))).rejects.toThrow('503');
  expect(models()).toContain('second-model');
});

test("OpenCode: the user's own rules hold, all else is asked, and no subagent can start", async () => {
  const permission = { bash: { 'touch denied': 'deny', 'touch allowed': 'allow' } };
  const { run, files, endpoint } = await setUp('opencode', () => ({ opencode: { permission } }));
  const commands = ['denied', 'allowed', 'asked'].map((name) => step.shell(`touch ${name}`));
  const { approvals } = await run(script(...commands), always('approve_once'));
  expect(approvals).toMatchObject([{ command_display: 'touch asked' }]);
  expect(files()).toEqual(['allowed', 'asked']);
  const tools = JSON.parse(endpoint.requests.at(-1)!.body).tools.map((tool) => tool.function.name);
  expect(tools).toContain('bash');
  expect(tools).not.toContain('task');
});
