import { expect, test } from 'vitest';
import { choosing, failing } from '../../support/jev-server.js';
import { startAdvisor, TASK } from './fixtures.js';

test('Preflight and the Runtime Router come from one request', async () => {
  const { advisor, jev } = await startAdvisor(choosing({ route_recommendation: 'codex' }));
  const advice = await advisor.adviseSubmission(TASK, true);

  const route = {
    choice: 'codex',
    confidence: 0.8,
    probabilities: {
      direct_serverfs_tool: 0.1,
      codex: 0.6,
      claude: 0.1,
      qoder: 0.1,
      human_review: 0.1,
    },
  };
  expect(advice).toEqual({
    preflight: {
      status: 'completed',
      model: 'jev-1.13.0',
      usage: { input_tokens: 321 },
      answers: {
        single_objective: 0.25,
        mutation_boundary_explicit: 0.25,
        stop_condition_explicit: 0.25,
        verification_evidence_explicit: 0.25,
        execution_fit: {
          choice: 'structured_serverfs',
          confidence: 0.8,
          probabilities: {
            structured_serverfs: expect.closeTo(2 / 3),
            native_agent: expect.closeTo(1 / 6),
            unclear: expect.closeTo(1 / 6),
          },
        },
        route_recommendation: route,
      },
    },
    routing_advice: {
      status: 'completed',
      model: 'jev-1.13.0',
      requested_runtime: 'codex',
      recommendation: route,
      matches_requested_runtime: true,
      automatic: false,
    },
  });
  expect(jev.requests.map(({ state }) => state)).toEqual([{ ...TASK, is_continuation: true }]);
});

test('a recommendation for another route is only reported', async () => {
  const { advisor } = await startAdvisor(choosing({ route_recommendation: 'human_review' }));
  expect((await advisor.adviseSubmission(TASK, false))?.routing_advice).toMatchObject({
    requested_runtime: 'codex',
    matches_requested_runtime: false,
    automatic: false,
  });
});

test("Preflight's prompt is redacted and cut like any other", async () => {
  const { advisor, jev } = await startAdvisor();
  await advisor.adviseSubmission({ ...TASK, prompt: `token=abc ${'x'.repeat(5000)}` }, false);
  expect(jev.requests[0]!.state.prompt).toBe(`${'token=<redacted> '.padEnd(4096, 'x')}…`);
});

test('on failure both hold only their status', async () => {
  const { advisor } = await startAdvisor(failing(422));
  expect(await advisor.adviseSubmission(TASK, false)).toEqual({
    preflight: { status: 'unavailable' },
    routing_advice: { status: 'unavailable' },
  });
});
