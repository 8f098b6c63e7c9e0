import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { REAL_ACP_AGENTS } from '../support/acp-agents.js';
import { choosing, startJevServer } from '../support/jev-server.js';
import { step } from '../support/model-endpoint.js';
import { workOf } from '../support/processes.js';
import { scratch } from '../support/scratch.js';
import { runServerFs, startServer } from '../support/start-server.js';
import { startAgentServer } from './agent-server.js';

test("an owner's agent is listed, approved, asked and undone, and refuses a message", async () => {
  const server = await startAgentServer('small', {
    apart: true,
    env: { SERVERFS_EXTRA_TOOLS: 'true' },
  });
  const { call, fail, run, respond, settle, workdir, bridge } = server;
  expect((await call('list_agent_runtimes')).runtimes).toEqual([
    {
      name: 'small',
      available: true,
      version: 'unknown',
      live_steer: false,
      interactive_approval: true,
      in_flight_recovery: 'unknown',
      model_discovery: 'runtime_catalog',
    },
  ]);
  expect((await call('list_agent_models', { runtime: 'small' })).models[0]).toMatchObject({
    id: 'default-model',
    reasoning: { supported: ['low', 'high'], default: 'low' },
  });

  const waiting = await run([
    step.write('a.txt', 'a\n'),
    step.ask('Colour?'),
    step.say('{result}'),
  ]);
  const { task_id } = waiting;
  expect(waiting.pending_request.payload).toMatchObject({
    file_changes: [{ path: 'a.txt' }],
    patch: expect.stringContaining('+++ <workdir>/a.txt'),
  });
  expect((await fail('send_agent_message', { task_id, message: 'Hurry.' })).text).toMatch(/small/);

  const { pending_request_id: request_id } = await respond(waiting);
  const answers = [{ question_id: 'choice', selected_option_ids: ['Blue'] }];
  await call('answer_agent_question', { task_id, request_id, answers });
  expect(await settle(task_id)).toMatchObject({
    status: 'succeeded',
    final_response: expect.stringContaining('Blue'),
  });
  expect(workOf(bridge.pid)).toEqual([]);
  await call('undo_agent_task', { task_id });
  expect(existsSync(join(workdir, 'a.txt'))).toBe(false);
});

test("accept_edits covers an edit, but not one of the agent's own settings", async () => {
  const { run, workdir } = await startAgentServer('small', {
    env: { SERVERFS_EXTRA_TOOLS: 'true', SERVERFS_ALLOW_HIDDEN: 'true' },
  });
  const steps = [step.write('a.txt', 'a'), step.write('.small/settings.json', '{}')];
  const { pending_request } = await run(steps, { accept_edits: true });
  expect(pending_request.payload.file_changes).toMatchObject([{ path: '.small/settings.json' }]);
  expect(existsSync(join(workdir, 'a.txt'))).toBe(true);
});

test("Jev can recommend an owner's agent, and advises on its approvals", async () => {
  const jev = await startJevServer(choosing({ route_recommendation: 'small' }));
  onTestFinished(() => jev.close());
  const { submit, settle } = await startAgentServer('small', { env: jev.env });
  const { task_id, routing_advice } = await submit([step.shell('touch a')]);
  expect(routing_advice).toMatchObject({
    recommendation: { choice: 'small' },
    matches_requested_runtime: true,
  });
  const { pending_request } = await settle(task_id);
  expect(pending_request.payload.approval_advice).toMatchObject({ status: 'completed' });
});

test.each([
  [{ isLoggedOut: true }, 'unavailable', 'Log in to it as the user that runs ServerFS'],
  [{ listsModels: 'none' }, 'ok', 'lists no models'],
])('with %j the list of models says why it is empty', async (small, status, detail) => {
  const { call } = await startAgentServer('small', { user: { small } });
  expect(await call('list_agent_models', { runtime: 'small' })).toMatchObject({
    status,
    models: [],
    detail: expect.stringContaining(detail),
  });
});

/** Settings that name each agent, on a machine where none is installed. */
const withNoneInstalled = () => ({
  args: [
    `app=${scratch()}`,
    '--state-dir',
    scratch(),
    '--agents',
    `${REAL_ACP_AGENTS.join()},mine`,
  ],
  env: { PATH: scratch(), SERVERFS_ACP_MINE_COMMAND: '/no/such/agent acp' },
});

test('each missing agent says how to get it, and what it could do', async () => {
  const { args, env } = withNoneInstalled();
  const { call } = await startServer(args, { env });
  const detail = (text: string) => ({ available: false, detail: expect.stringContaining(text) });
  expect((await call('list_agent_runtimes')).runtimes).toMatchObject([
    { ...detail('npm install -g @github/copilot'), interactive_question: false },
    detail('npm install -g @google/gemini-cli'),
    detail('SERVERFS_ACP_MINE_COMMAND'),
    { ...detail('npm install -g opencode-ai'), live_steer: false },
    { ...detail('npm install -g @qwen-code/qwen-code'), interactive_question: true },
  ]);
});

test('doctor says how to get each missing agent', async () => {
  const { args, env } = withNoneInstalled();
  const { checks } = JSON.parse((await runServerFs(['doctor', ...args, '--json'], { env })).stdout);
  const remedy = (text: string) => ({ status: 'fail', remedy: expect.stringContaining(text) });
  expect(Object.fromEntries(checks.map((finding) => [finding.check, finding]))).toMatchObject({
    gemini: remedy('npm install -g @google/gemini-cli'),
    opencode: remedy('npm install -g opencode-ai'),
    qwen: remedy('npm install -g @qwen-code/qwen-code'),
    copilot: remedy('npm install -g @github/copilot'),
    mine: remedy('SERVERFS_ACP_MINE_COMMAND'),
  });
});

test('with the sandbox off, nothing keeps it from writing, so a review is refused', async () => {
  const { call, fail } = await startAgentServer('small', { env: { SERVERFS_SANDBOX: 'off' } });
  expect((await call('list_agent_runtimes')).runtimes[0].read_only_review).toBe(false);
  const review = { runtime: 'small', workdir: 'app', prompt: 'Look.', profile: 'review' };
  expect((await fail('submit_agent_task', review)).code).toBe('AGENT_PROFILE_NOT_ALLOWED');
});
