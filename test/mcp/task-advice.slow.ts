import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import type { TaskEvent, TaskView } from '../../contract/tasks.js';
import { type AdvisedServer, launchAdvisedServer } from '../support/advised-server.js';
import {
  BAD_ANSWERS,
  choosing,
  failing,
  holding,
  JEV_KEY,
  silence,
} from '../support/jev-server.js';
import { script, step } from '../support/model-endpoint.js';

const UNAVAILABLE = { status: 'unavailable' };

let rig: AdvisedServer;
beforeAll(async () => {
  rig = await launchAdvisedServer();
});
afterAll(() => rig.close());
beforeEach(() => {
  rig.jev.behaviour = choosing();
  rig.jev.requests.length = 0;
});

async function payloadsOf(task_id: string, type: string) {
  const events: TaskEvent[] = (await rig.server.call('read_agent_task_events', { task_id })).events;
  return events.filter(({ event_type }) => event_type === type).map(({ payload }) => payload);
}

/** Answers the task's approval, and returns the task when it next ends or asks. */
async function decide({ task_id, pending_request_id: request_id }: TaskView, decision: string) {
  await rig.server.call('respond_agent_approval', { task_id, request_id, decision });
  return rig.server.call('get_agent_task', { task_id, wait_seconds: 45 });
}

test('Preflight and routing advice are in the result, the events and the manifest, and decide nothing', async () => {
  rig.jev.behaviour = choosing({ route_recommendation: 'human_review' });
  const prompt = 'Tidy up. The password: hunter2';
  const { task, preflight, routing_advice } = await rig.submit({ runtime: 'codex', prompt });

  expect(preflight).toMatchObject({ status: 'completed', answers: { single_objective: 0.25 } });
  expect(routing_advice).toMatchObject({
    status: 'completed',
    requested_runtime: 'codex',
    recommendation: { choice: 'human_review' },
    matches_requested_runtime: false,
    automatic: false,
  });
  expect(await payloadsOf(task.task_id, 'task.preflight')).toEqual([preflight]);
  expect(await payloadsOf(task.task_id, 'task.routing_advice')).toEqual([routing_advice]);
  expect(task.manifest.advisor).toEqual({ enabled: true, preflight_status: 'completed' });

  expect(task).toMatchObject({ status: 'succeeded', runtime: 'codex' });
  expect(rig.endpoint.requests.at(-1)!.prompt).toContain(prompt);
  expect(rig.jev.requests.map(({ state }) => state)).toEqual([
    {
      runtime: 'codex',
      workdir: 'shop',
      path: '',
      profile: 'workspace-write',
      is_continuation: false,
      prompt: 'Tidy up. The password: <redacted>',
    },
  ]);
});

test('a replay by key asks Jev nothing, and a continuation asks once', async () => {
  const submission = { runtime: 'qoder', prompt: 'Go.', idempotency_key: 'once' };
  const { task_id } = await rig.submit(submission);
  expect(await rig.submit(submission)).toMatchObject({ task_id, status: 'succeeded' });
  expect(rig.jev.requests).toHaveLength(1);

  await rig.submit({ runtime: 'qoder', prompt: 'Go on.', continue_from_task_id: task_id });
  expect(rig.jev.requests.map(({ state }) => state.is_continuation)).toEqual([false, true]);
});

test('Preflight comes before the lease', async () => {
  const held = holding();
  rig.jev.behaviour = held.behaviour;
  const submitted = rig.submit({ runtime: 'qoder', prompt: 'Go.' });
  const release = await held.reached;
  // A lease would refuse this with WORKDIR_BUSY.
  await rig.server.call('create_text_file', { workdir: 'shop', path: 'a.txt', content: 'a' });
  release();
  expect(await submitted).toMatchObject({
    preflight: { status: 'completed' },
    task: { status: 'succeeded' },
  });
});

test.each(Object.entries({ ...BAD_ANSWERS, silence }))(
  'when Jev answers with %s, the advice is unavailable and the task is unharmed',
  async (_, behaviour) => {
    rig.jev.behaviour = behaviour;
    const { task, preflight, routing_advice } = await rig.submit({
      runtime: 'qoder',
      prompt: 'Go.',
    });
    expect([preflight, routing_advice]).toEqual([UNAVAILABLE, UNAVAILABLE]);
    expect(task).toMatchObject({ status: 'succeeded', final_response: 'ok' });
    expect(task.manifest.advisor).toEqual({ enabled: true, preflight_status: 'unavailable' });
  },
);

test.each(['codex', 'claude', 'qoder'])(
  'approval advice on %s is in the request and the events, holds no host path, and decides nothing',
  async (runtime) => {
    rig.jev.behaviour = choosing({ recommendation: 'approve_once' });
    const made = join(rig.workdir, `made-by-${runtime}`);
    const prompt = script(step.escalate(`TOKEN=hunter2 touch ${made}`));
    const { task } = await rig.submit({ runtime, prompt });

    const { approval_advice, command_display } = task.pending_request.payload;
    expect(task.status).toBe('waiting_for_approval');
    expect(command_display).toContain('TOKEN=hunter2');
    expect(approval_advice).toMatchObject({
      status: 'completed',
      answers: { recommendation: { choice: 'approve_once' } },
      recommended_decision_available: true,
      automatic: false,
      cached: false,
    });
    expect(await payloadsOf(task.task_id, 'approval.advice')).toEqual([approval_advice]);

    expect(await decide(task, 'deny')).toHaveProperty('status', 'succeeded');
    expect(existsSync(made)).toBe(false);

    expect(rig.jev.requests).toHaveLength(2);
    const { approval } = rig.jev.requests[1]!.state;
    expect(approval.command_display).toContain('TOKEN=<redacted> touch <workdir>/made-by');
    expect(approval).not.toHaveProperty('tool_input');
    const sent = JSON.stringify(rig.jev.requests);
    for (const hidden of ['hunter2', rig.root]) expect(sent).not.toContain(hidden);
  },
);

test('an identical approval reuses its advice, and a question gets none', async () => {
  const twice = step.shell('touch twice');
  const prompt = script(twice, twice, step.ask('Which colour?'));
  const { task } = await rig.submit({ runtime: 'qoder', prompt });

  const second = await decide(task, 'approve_once');
  expect(second.pending_request.payload.approval_advice.cached).toBe(true);
  const third = await decide(second, 'approve_once');
  expect(third.status).toBe('waiting_for_question');
  expect(rig.jev.requests).toHaveLength(2);

  const { question_id } = third.pending_request.payload.questions[0];
  await rig.server.call('answer_agent_question', {
    task_id: task.task_id,
    request_id: third.pending_request_id,
    answers: [{ question_id, text: 'Green' }],
  });
  await rig.server.call('get_agent_task', { task_id: task.task_id, wait_seconds: 45 });
});

test("the key is in no agent's environment, reply, log or state, even when Jev quotes it", async () => {
  rig.jev.behaviour = failing(401);
  const prompt = script(step.shell('env > environment.txt'));
  const submitted = await rig.submit({ runtime: 'qoder', prompt });
  expect(submitted.task.pending_request.payload.approval_advice).toMatchObject(UNAVAILABLE);
  const task = await decide(submitted.task, 'approve_once');
  const events = await rig.server.call('read_agent_task_events', { task_id: task.task_id });
  await rig.server.waitForLog('jev_unavailable', { advisor: 'approval', http_status: 401 });

  const environment = readFileSync(join(rig.workdir, 'environment.txt'), 'utf8');
  expect(environment).toContain(`HOME=${rig.providers.home}`);
  const state = readdirSync(rig.stateDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));
  const everywhere = [environment, submitted, task, events, rig.server.lines, state];
  expect(JSON.stringify(everywhere)).not.toContain(JEV_KEY);
});
