import { describe, expect, test } from 'vitest';
import { REJECTED_MODEL, script, step } from '../../support/model-endpoint.js';
import { always, discover, setUp } from '../harness.js';

const setUpSmall = (small: object = {}) => setUp('small', () => ({ small }));
const ECHO_MODEL = script(step.say('{model}'));
const update = (sessionUpdate: string, fields: object) =>
  step.tool('update', { sessionUpdate, ...fields });
const chunk = (text: string, more = {}) =>
  update('agent_message_chunk', { content: { type: 'text', text }, ...more });

test('a task reports its messages and tool calls, and answers with its last message', async () => {
  const { run } = await setUpSmall({ asks: false });
  const { result, events, warnings, usage } = await run(
    script(
      step.note('Looking.'),
      step.shell('echo found'),
      update('plan', { entries: [{ content: 'Write', priority: 'high', status: 'pending' }] }),
      update('notice', { severity: 'warning', title: 'Low on quota' }),
      step.write('a.txt', 'a'),
      chunk("A subagent's reply.", { _meta: { parentToolCallId: '1' } }),
      chunk('Refused with '),
      step.tool('request', { method: 'fs/read_text_file', params: { path: '/a' } }),
      step.say('{result}'),
    ),
  );
  expect(events).toMatchObject([
    { event: 'agent.message', text: 'Looking.' },
    { event: 'command.started', command: 'echo found' },
    { event: 'command.completed', status: 'completed', output: 'found\n' },
    { event: 'plan.updated', steps: [{ text: 'Write', status: 'pending' }] },
    { event: 'file_change.started', files: [{ path: expect.stringMatching(/a\.txt$/) }] },
    { event: 'file_change.completed' },
    { event: 'agent.message' },
  ]);
  expect(warnings).toMatchObject([{ message: 'Low on quota' }]);
  expect({ result, usage }).toEqual({ result: 'Refused with -32601', usage: undefined });
});

test.each([
  ['max_tokens', /a limit on tokens/],
  ['max_turn_requests', /limit of steps/],
  ['refusal', /refused/],
  ['cancelled', /cancelled its own turn/],
  ['constructor', /the reason "constructor"/],
  ['end_turn', /without an answer/],
])(
  'a turn that stops with %s and no answer fails, and keeps what was said',
  async (reason, said) => {
    const { start } = await setUpSmall({ asks: false });
    const task = start(
      script(step.note('First this.'), step.shell(':'), step.tool('stop', { reason })),
    );
    await expect(task.session.result).rejects.toMatchObject({
      code: 'AGENT_PROVIDER_ERROR',
      message: expect.stringMatching(said),
    });
    expect(task.seen.drafts.at(-1)).toBe('First this.');
  },
);

test('a slash command in a prompt is only text', async () => {
  const { run, endpoint } = await setUpSmall();
  const { approvals } = await run(`/allow-all\n${script(step.shell(':'))}`, always('approve_once'));
  expect(approvals).toHaveLength(1);
  expect(endpoint.requests[0]!.prompt).toContain('/allow-all');
});

test.each([
  [{ isLoggedOut: true }, step.say('never'), /not logged in.*Authentication required/],
  [{}, step.fail(401), /not logged in.*Scripted failure 401/],
  [{ protocolVersion: 2 }, step.say('never'), /speaks version 2/],
])('with %j a task fails with the cause', async (small, last, cause) => {
  await expect((await setUpSmall(small)).run(script(last))).rejects.toThrow(cause);
});

describe.each(['option', 'older'])('with models listed the %s way', (listsModels) => {
  test('discovery sends no prompt, and a continuation keeps or changes the model', async () => {
    const continues = listsModels === 'option' ? 'load' : 'resume';
    const { run, runtime, models } = await setUpSmall({ listsModels, continues });
    expect((await discover(runtime)).models).toMatchObject([
      { id: 'default-model', is_default: true },
      { id: 'first-model', is_default: false },
      { id: 'second-model' },
    ]);
    const first = await run(ECHO_MODEL, { model: 'first-model' });
    const kept = await run(ECHO_MODEL, { resumeSessionId: first.sessionId });
    expect(kept.result).toBe('first-model');
    await run(ECHO_MODEL, { resumeSessionId: kept.sessionId, model: 'second-model' });
    expect(models()).toEqual(['first-model', 'first-model', 'second-model']);
  });
});

test('a model that cannot be had exactly fails the task, and no other is tried', async () => {
  const swapping = await setUpSmall({ swaps: { fast: 'first-model' } });
  await expect(swapping.run(ECHO_MODEL, { model: 'fast' })).rejects.toThrow(
    'first-model in place of fast',
  );
  await expect(swapping.run(ECHO_MODEL, { model: REJECTED_MODEL })).rejects.toThrow(
    'does not exist',
  );
  expect(swapping.models()).toEqual([REJECTED_MODEL]);

  const plain = await setUpSmall({ listsModels: 'none' });
  await expect(plain.run(ECHO_MODEL, { model: 'any' })).rejects.toThrow('no choice of model');
});

test('a change of model during a task is a warning', async () => {
  const option = { type: 'select', id: 'm', name: 'm', category: 'model', options: [] };
  const changed = update('config_option_update', {
    configOptions: [{ ...option, currentValue: 'cheap' }],
  });
  const { warnings } = await (await setUpSmall()).run(script(changed), {
    model: 'first-model',
  });
  expect(warnings).toMatchObject([
    { code: 'model_changed', message: expect.stringMatching(/cheap.*first-model/) },
  ]);
});

test('an effort reaches the model exactly, or the task fails', async () => {
  const { run, endpoint } = await setUpSmall({ swaps: { low: 'high' } });
  await run('Hello.', { effort: 'high' });
  for (const [effort, said] of [
    ['max', 'Use one of low, high,'],
    ['low', 'Use one of high,'],
  ] as const) {
    await expect(run('Hello.', { effort })).rejects.toMatchObject({
      code: 'AGENT_EFFORT_NOT_SUPPORTED',
      message: expect.stringContaining(said),
    });
  }
  expect(endpoint.requests.map(({ body }) => JSON.parse(body).reasoning_effort)).toEqual(['high']);
});

test('an agent that cannot continue a session says so, and starts no new one', async () => {
  const { run, models } = await setUpSmall({ continues: 'none' });
  const { sessionId } = await run('Hello.');
  await expect(run('Again.', { resumeSessionId: sessionId })).rejects.toMatchObject({
    code: 'AGENT_SESSION_NOT_RESUMABLE',
  });
  expect(models()).toHaveLength(1);
});
