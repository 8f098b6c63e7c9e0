import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { script, step } from '../../../support/model-endpoint.js';
import { type Deployment, deploy } from './deployment.js';

let site: Deployment;
beforeAll(async () => {
  site = await deploy('v2');
});
beforeEach(() => void site.calls.splice(0));
afterAll(() => site.close());

const task = { runtime: 'codex', workdir: 'app', prompt: 'Hello' } as const;
const wait = (task_id: string) => site.server.call('get_agent_task', { task_id, wait_seconds: 45 });

test.each([
  [{ workdir: 'other' }, 'WORKDIR_NOT_FOUND'],
  [{ workdir: 'off', runtime: 'qoder' }, 'AGENT_DISABLED'],
  [{ workdir: 'docs', runtime: 'qoder' }, 'AGENT_RUNTIME_NOT_ALLOWED'],
  [{ workdir: 'docs', path: 'gone', profile: 'workspace-write' }, 'AGENT_PROFILE_NOT_ALLOWED'],
  [{ path: 'gone' }, 'PATH_NOT_FOUND'],
  [{ path: 'src/file' }, 'NOT_A_DIRECTORY'],
  [{ path: 'a.private' }, 'DENIED_PATH'],
  [{ runtime: 'fake' }, 'INVALID_REQUEST'],
  [{ wait_seconds: 231 }, 'INVALID_REQUEST'],
])("a submission with %j gets the server's own %s", async (args, code) => {
  expect((await site.server.fail('submit_agent_task', { ...task, ...args })).code).toBe(code);
  expect(site.calls).toEqual([]);
});

test("the Bridge's errors keep their codes", async () => {
  expect((await site.server.fail('cancel_agent_task', { task_id: 'agt_0' })).code).toBe(
    'AGENT_TASK_NOT_FOUND',
  );
});

test("a task is answered, approved, read, diffed under the server's filters, and undone", async () => {
  const { call, waitForLog } = site.server;
  const prompt = script(
    step.ask('Which?'),
    step.escalate('echo 1 > made.txt; echo 2 > key.private'),
    step.say('Finished'),
  );
  const { task_id, task: asking } = await call('submit_agent_task', {
    ...task,
    prompt,
    correlation_id: 'job-1',
    wait_seconds: 45,
  });
  const [{ question_id, options }] = asking.pending_request.payload.questions;
  const answers = [{ question_id, selected_option_ids: [options[0].option_id] }];
  await call('answer_agent_question', {
    task_id,
    request_id: asking.pending_request_id,
    answers: [{ ...answers[0], text: null }],
  });
  expect(site.sent('task.question.answer')).toEqual([
    { task_id, request_id: asking.pending_request_id, answers, wait_seconds: 0 },
  ]);

  const approval = {
    task_id,
    request_id: (await wait(task_id)).pending_request_id,
    decision: 'approve_once',
  };
  await call('respond_agent_approval', { ...approval, granted_permission_ids: null });
  expect(site.sent('task.approval.respond')).toMatchObject([approval]);
  expect((await wait(task_id)).status).toBe('succeeded');
  expect(await call('read_agent_task_result', { task_id })).toMatchObject({
    text: 'Finished',
    eof: true,
  });
  const { events } = await call('read_agent_task_events', { task_id });
  expect(events.at(-1).event_type).toBe('task.completed');
  await waitForLog('tool_call', {
    schema_version: 1,
    task_id,
    correlation_id: 'job-1',
    answer_count: 1,
  });
  await waitForLog('tool_call', { task_id, returned: events.length });

  const open = { allow_hidden: true, default_deny: false, extra_deny_globs: [] };
  const { files } = await call('get_agent_task_diff', { task_id, filters: open });
  expect(files).toEqual([{ path: 'made.txt', change: 'added' }]);
  expect(await call('undo_agent_task', { task_id })).toMatchObject({
    undone: true,
    files,
    hidden_files: 1,
  });
  expect(
    ['made.txt', 'key.private'].filter((name) => existsSync(join(site.root, 'app', name))),
  ).toEqual([]);
});

test('a client that gives up ends its wait but not the task, which its retry finds', async () => {
  const gate = site.endpoint.gate();
  const args = { ...task, prompt: script(gate.step), idempotency_key: 'once', wait_seconds: 45 };
  const giveUp = new AbortController();
  const first = site.server.client.callTool(
    { name: 'submit_agent_task', arguments: args },
    { signal: giveUp.signal },
  );
  await gate.reached;
  const waitEnded = once(
    site.calls.find(({ method }) => method === 'task.submit')!.signal!,
    'abort',
  );
  giveUp.abort();
  await expect(first).rejects.toThrow(/abort/i);
  await waitEnded;
  await site.server.waitForLog('tool_call', { error_code: 'REQUEST_CANCELLED' });

  const { task_id, status } = await site.server.call('submit_agent_task', {
    ...args,
    wait_seconds: 0,
  });
  expect(status).toBe('running');
  expect(site.endpoint.requests.filter(({ prompt }) => prompt.includes(args.prompt))).toHaveLength(
    1,
  );

  await site.server.call('send_agent_message', { task_id, message: 'Hurry up é' });
  await site.server.waitForLog('tool_call', { task_id, message_bytes: 11 });
  expect(await site.server.call('cancel_agent_task', { task_id })).toMatchObject({
    status: 'cancelled',
  });
  expect(site.server.lines.join()).not.toContain('Hurry');
});

test('tasks of a workdir that the server lacks are hidden, and none is undone where it is read-only', async () => {
  const submit = (workdir: string) =>
    site.bridge.call('task.submit', {
      ...task,
      runtime: 'qoder',
      workdir,
      path: '',
      profile: 'workspace-write',
      wait_seconds: 45,
    });
  const [other, docs] = await Promise.all([submit('other'), submit('docs')]);
  const codeOf = async (tool: string, { task_id }: { task_id: string }) =>
    (await site.server.fail(tool, { task_id })).code;

  expect(await codeOf('get_agent_task_diff', other)).toBe('WORKDIR_NOT_FOUND');
  expect(await codeOf('undo_agent_task', other)).toBe('WORKDIR_NOT_FOUND');
  expect(await codeOf('undo_agent_task', docs)).toBe('WORKDIR_READ_ONLY');
  expect([...site.sent('task.diff'), ...site.sent('task.undo')]).toEqual([]);

  const listed = (await site.server.call('list_agent_tasks', { id_prefix: 'agt_' })).tasks.map(
    ({ task_id }) => task_id,
  );
  expect(listed).toContain(docs.task_id);
  expect(listed).not.toContain(other.task_id);
  expect(site.sent('task.list')).toEqual([
    { limit: 20, wait_seconds: 0, within: ['app', 'docs', 'off'] },
  ]);
});
