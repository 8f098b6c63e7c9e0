import { expect, test } from 'vitest';
import type { Approval } from '../../../contract/requests.js';
import { choosing, failing } from '../../support/jev-server.js';
import { startAdvisor, TASK } from './fixtures.js';

const { signal } = new AbortController();

const APPROVAL: Approval = {
  category: 'command',
  title: 'Run a command',
  command_display: 'npm test',
  available_decisions: ['approve_once', 'deny'],
};

test('approval advice answers five questions and recommends a decision', async () => {
  const { advisor } = await startAdvisor(choosing({ recommendation: 'deny' }));
  expect(await advisor.createApprovalAdvisor(TASK)(APPROVAL, signal)).toEqual({
    status: 'completed',
    model: 'jev-1.13.0',
    usage: { input_tokens: 321 },
    answers: {
      necessary_for_objective: 0.25,
      scope_bounded: 0.25,
      destructive_or_irreversible: 0.25,
      sensitive_access: 0.25,
      external_side_effect: 0.25,
      recommendation: {
        choice: 'deny',
        confidence: 0.8,
        probabilities: {
          approve_once: 0.1,
          approve_session: 0.1,
          deny: 0.6,
          cancel_task: 0.1,
          review_carefully: 0.1,
        },
      },
    },
    recommended_decision_available: true,
    automatic: false,
    cached: false,
  });
});

test.each([
  ['approve_once', true],
  ['review_carefully', true],
  ['approve_session', false],
])('where two decisions are offered, %s is available: %s', async (recommendation, available) => {
  const { advisor } = await startAdvisor(choosing({ recommendation }));
  const advice = await advisor.createApprovalAdvisor(TASK)(APPROVAL, signal);
  expect(advice?.recommended_decision_available).toBe(available);
});

test("Jev gets the task and the approval redacted, without the tool's input or host paths", async () => {
  const { advisor, jev } = await startAdvisor();
  const approval = {
    ...APPROVAL,
    command_display: 'ship --token abc',
    tool_input: { text: 'x' },
    patch: '*** add notes\nx',
    outside_paths: ['/home/ada/notes'],
  };
  await advisor.createApprovalAdvisor({ ...TASK, prompt: 'secret: abc' })(approval, signal);
  expect(jev.requests[0]!.state).toEqual({
    task: { ...TASK, prompt: 'secret: <redacted>' },
    approval: { ...APPROVAL, command_display: 'ship --token <redacted>' },
  });
});

test('only an identical request in the same task reuses advice', async () => {
  const { advisor, jev } = await startAdvisor();
  const advise = advisor.createApprovalAdvisor(TASK);
  const first = await advise(APPROVAL, signal);

  const { title, ...rest } = APPROVAL;
  expect(await advise({ ...rest, title }, signal)).toEqual({ ...first, cached: true });
  expect(jev.requests).toHaveLength(1);

  expect(await advise({ ...APPROVAL, command_display: 'rm -r .' }, signal)).toEqual(first);
  expect(await advisor.createApprovalAdvisor(TASK)(APPROVAL, signal)).toEqual(first);
  expect(jev.requests).toHaveLength(3);
});

test('a failure is not remembered', async () => {
  const { advisor, jev } = await startAdvisor(failing(400));
  const advise = advisor.createApprovalAdvisor(TASK);
  expect(await advise(APPROVAL, signal)).toEqual({ status: 'unavailable', automatic: false });
  jev.behaviour = choosing();
  expect(await advise(APPROVAL, signal)).toMatchObject({ status: 'completed', cached: false });
});
