// What the protocol's schema allows an agent, and few agents do.
import { expect, test } from 'vitest';
import { refusalError } from '../../../runtimes/acp/failures.js';
import { fillForm } from '../../../runtimes/acp/questions.js';
import { script, step } from '../../support/model-endpoint.js';
import { always, setUp } from '../harness.js';

test.each(['No quota.', { details: 'No quota.' }, { message: 'No quota.' }])(
  'an error with the data %j gives its cause',
  (data) => {
    const provider = {
      title: 'Acme',
      binVariable: 'SERVERFS_ACME_BIN',
      loginCommand: 'acme login',
    };
    const { message } = refusalError(provider, { code: -32_603, message: 'Internal error', data });
    expect(message).toMatch(/Internal error: No quota\.$/);
  },
);

test('a field that a form does not require can be left empty', async () => {
  const properties = { name: { type: 'string' }, age: { type: 'integer' } };
  const form = {
    mode: 'form',
    message: 'Who?',
    requestedSchema: { properties, required: ['name'] },
  };
  const reply = await fillForm(form, async ([name, age]) => {
    expect([name!.options, age!.allow_free_text]).toEqual([[], true]);
    return [
      { question_id: 'name', selected_option_ids: [], text: 'Ada' },
      { question_id: 'age', selected_option_ids: [age!.options[0]!.option_id] },
    ];
  });
  expect(reply).toEqual({ action: 'accept', content: { name: 'Ada' } });
});

test('options need no category, a command may follow its request, and notices are asked for', async () => {
  const { run, endpoint } = await setUp('small', () => ({ small: { hasCategories: false } }));
  const late = { title: 'shell', kind: 'execute', later: { rawInput: { command: 'rm a' } } };
  const prompt = script(
    step.tool('call', late),
    step.tool('capabilities', {}),
    step.say('{result}'),
  );
  const { approvals, result } = await run(prompt, {
    ...always('approve_once'),
    model: 'second-model',
    effort: 'high',
  });
  expect(approvals).toMatchObject([{ category: 'command', command_display: 'rm a' }]);
  expect(endpoint.requests[0]!.model).toBe('second-model');
  expect(JSON.parse(result).session).toMatchObject({ notices: {} });
});

test('a refusal gives no advice to continue, since the session forgets that prompt', async () => {
  const { run } = await setUp('small');
  const { message } = await run(script(step.refuse('No.'))).catch((error) => error);
  expect(message).toContain('Submit a task in other words.');
  expect(message).not.toContain('continue_from_task_id');
});
