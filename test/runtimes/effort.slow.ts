import { expect, test } from 'vitest';
import { discover, review, setUp } from './harness.js';

type Agent = Awaited<ReturnType<typeof setUp>>;

function lastEffort({ endpoint }: Agent) {
  const { reasoning, output_config } = JSON.parse(endpoint.requests.at(-1)!.body);
  return (reasoning ?? output_config)?.effort;
}

test.each([
  ['codex', 'gpt-5.5', 'xhigh'],
  ['codex', undefined, 'xhigh'],
  ['codex', 'not-in-the-catalog', 'high'],
  ['claude', 'sonnet', 'low'],
  ['claude', undefined, 'max'],
  ['qoder', 'ultimate', 'high'],
])('%s sends %s the effort %s, for that task only', async (name, model, effort) => {
  const agent = await setUp(name);
  await agent.run('Hello.', { model });
  const usual = lastEffort(agent);
  expect(usual).not.toBe(effort);

  const { sessionId: resumeSessionId } = await agent.run('Hello.', { model, effort });
  expect(lastEffort(agent)).toBe(effort);
  await agent.run('Hello.', { ...review, resumeSessionId });
  expect(lastEffort(agent)).toBe(usual);
  await agent.run('Hello.', { resumeSessionId });
  expect(lastEffort(agent)).toBe(usual);
  await agent.run('Hello.', { ...review, resumeSessionId, effort });
  expect(lastEffort(agent)).toBe(effort);
  expect(new Set(agent.models()).size).toBe(1);
});

test.each([
  ['codex', { codex: 'model_reasoning_effort = "high"' }],
  ['claude', { claude: { model: 'claude-sonnet-4-6', effortLevel: 'high' } }],
  ['claude', { env: { CLAUDE_CODE_EFFORT_LEVEL: 'high' } }],
])("%s takes the task's effort before %j, and then that again", async (name, world) => {
  const agent = await setUp(name, () => world);
  const { sessionId } = await agent.run('Hello.', { effort: 'low' });
  expect(lastEffort(agent)).toBe('low');
  await agent.run('Hello.', { resumeSessionId: sessionId });
  expect(lastEffort(agent)).toBe('high');
});

test.each([
  ['codex', 'gpt-5.5', 'max', {}, 'Use one of low, medium, high, xhigh'],
  ['codex', undefined, 'High', {}, 'Use one of low'],
  ['codex', 'not-in-the-catalog', 'ultra', {}, 'would send it another effort'],
  ['codex', 'not-in-the-catalog', 'persistent', {}, 'would send it another effort'],
  ['claude', 'sonnet', 'extreme', {}, 'Use one of low, medium, high, xhigh, max'],
  ['claude', 'claude-haiku-4-5', 'low', {}, 'with no effort'],
  ['claude', 'sonnet', 'max', { maxEffortLevel: 'medium' }, 'with the effort "medium"'],
  ['qoder', 'ultimate', 'max', {}, 'Use one of low, high'],
  ['qoder', 'qfmodel', 'low', {}, 'Choose another model'],
])(
  '%s refuses %s the effort %s under %j, before any request',
  async (name, model, effort, claude, said) => {
    const agent = await setUp(name, () => ({ claude }));
    await expect(agent.run('Hello.', { model, effort })).rejects.toMatchObject({
      code: 'AGENT_EFFORT_NOT_SUPPORTED',
      message: expect.stringContaining(said),
    });
    expect(agent.models()).toEqual([]);
  },
);

test('codex sends each effort of its catalog exactly, or says that it does not', async () => {
  const agent = await setUp('codex');
  const { models } = await discover(agent.runtime);
  const modelByEffort = new Map<string, string>(
    models.flatMap(({ id, reasoning }) => reasoning.supported.map((effort) => [effort, id])),
  );
  const replaced = [];
  for (const [effort, model] of modelByEffort) {
    const { warnings } = await agent.run('Hello.', { model, effort });
    const isExact = lastEffort(agent) === effort;
    expect(warnings.map(({ code }) => code)).toEqual(isExact ? [] : ['effort_is_mode']);
    if (!isExact) replaced.push(effort);
  }
  expect(replaced).toEqual(['ultra', 'persistent']);
});
