import { linkSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Approval } from '../../contract/requests.js';
import { APPROVAL } from '../support/puppet-runtime.js';
import { failure, KEPT, startBridgeFor } from './bridge-fixture.js';

const edit = (...paths: string[]): Approval => ({
  category: 'file_change',
  title: 'Edit',
  available_decisions: ['approve_once', 'deny'],
  file_changes: paths.map((path) => ({ path })),
});

test('an answer can wait for the task, and a denial takes its reason to the agent', async () => {
  const { run, get, bridge } = await startBridgeFor('over the socket');
  const { id, host, puppet } = await run();
  void host.approve(APPROVAL, KEPT).then((resolution) => puppet.finish(resolution!.reason!));
  const request_id = (await get(id, 45)).pending_request_id!;
  const answer = { task_id: id, request_id, decision: 'deny', reason: 'Use the test database.' };
  expect(
    await bridge.call('task.approval.respond', { ...answer, wait_seconds: 45 } as never),
  ).toMatchObject({ task: { status: 'succeeded', final_response: 'Use the test database.' } });
});

test('a reason that goes with an approval is not passed on, and the reply says so', async () => {
  const { run, get, bridge } = await startBridgeFor('in process');
  const { id, host } = await run();
  const resolution = host.approve(APPROVAL, KEPT);
  const request_id = (await get(id, 45)).pending_request_id!;
  const answer = { task_id: id, request_id, decision: 'approve_once', reason: 'Fine.' } as const;
  expect((await bridge.call('task.approval.respond', answer)).note).toContain('not given');
  expect(await resolution).not.toHaveProperty('reason');
});

test("accept_edits covers plain files in the task's folder, and nothing else", async () => {
  const app = { filters: { allow_hidden: true, default_deny: true, extra_deny_globs: [] } };
  const { run, get, root, bridge, events } = await startBridgeFor('in process', { app });
  const src = join(root, 'app/src');
  mkdirSync(src);
  writeFileSync(join(root, 'lib/theirs'), '');
  symlinkSync(join(root, 'lib'), join(src, 'linked'));
  symlinkSync(join(root, 'lib/missing'), join(src, 'dangling'));
  linkSync(join(root, 'lib/theirs'), join(src, 'second-name'));
  const filters = { ...app.filters, extra_deny_globs: ['*.private'] };
  const { id, host } = await run({ path: 'src', accept_edits: true, filters });

  expect(await host.approve(edit('a.ts', `${src}/new/b.ts`), KEPT)).toMatchObject({
    decision: 'approve_once',
  });
  expect((await events(id)).at(-1)).toMatchObject({
    event_type: 'approval.accepted_edit',
    payload: { files: [{ path: 'src/a.ts' }, { path: 'src/new/b.ts' }] },
  });

  const paths = [
    `${root}/app/outside.ts`,
    `${src}-two/a.ts`,
    'linked/../a.ts',
    'linked/a.ts',
    'dangling',
    'second-name',
    '~/a.ts',
    '.env',
    'notes.private',
    '.git/hooks/pre-commit',
    '.GIT/config',
    '.claude/settings.json',
    '.codex/config.toml',
  ];
  for (const request of [
    ...paths.map((path) => edit('a.ts', path)),
    edit(),
    APPROVAL,
    { ...edit('a.ts'), command_display: 'make' },
    { ...edit('a.ts'), blocked_path: '/etc' },
  ]) {
    const resolution = host.approve(request, KEPT);
    const request_id = (await get(id, 45)).pending_request_id!;
    expect(request_id, JSON.stringify(request)).not.toBeNull();
    await bridge.call('task.approval.respond', { task_id: id, request_id, decision: 'deny' });
    expect(await resolution).toMatchObject({ decision: 'deny' });
  }
});

test('without accept_edits an edit is asked about, in a continuation too', async () => {
  const { run, get, complete, submit } = await startBridgeFor('in process');
  const first = await complete('Done.', { accept_edits: true });
  const { id, host } = await run({ continue_from_task_id: first.task_id });
  void host.approve(edit('a.ts'), KEPT);
  expect((await get(id, 45)).status).toBe('waiting_for_approval');
  await expect(submit({ accept_edits: true, profile: 'review' })).rejects.toMatchObject(
    failure('INVALID_REQUEST'),
  );
});

test('an effort is stored, hashed and passed on exactly, and a continuation does not inherit it', async () => {
  const runtime = { assertEffort() {} };
  const { complete, submit, puppets } = await startBridgeFor('in process', { runtime });
  const first = await complete('Done.', { effort: 'xhigh', idempotency_key: 'k' });
  expect(first).toMatchObject({
    requested_effort: 'xhigh',
    manifest: { effort: { requested: 'xhigh' } },
  });
  for (const effort of ['low', undefined]) {
    await expect(submit({ effort, idempotency_key: 'k' })).rejects.toMatchObject(
      failure('AGENT_IDEMPOTENCY_CONFLICT'),
    );
  }
  const second = await complete('Done.', { continue_from_task_id: first.task_id });
  expect(second.requested_effort).toBeUndefined();
  expect(puppets.map(({ task }) => task.effort)).toEqual(['xhigh', undefined]);
});

test('a runtime that has no effort refuses one', async () => {
  const { submit } = await startBridgeFor('in process');
  await expect(submit({ effort: 'high' })).rejects.toMatchObject(
    failure('AGENT_EFFORT_NOT_SUPPORTED'),
  );
});

test('a warning reaches the view and the events once, with no host path', async () => {
  const { run, get, events, root } = await startBridgeFor('in process');
  const { id, host } = await run();
  host.warn('model_changed', `See ${root}/app/log.`);
  host.warn('model_changed', `See ${root}/app/log.`);
  const warning = { code: 'model_changed', message: 'See <workdir>/log.' };
  expect((await get(id)).warnings).toEqual([warning]);
  expect((await events(id)).filter(({ event_type }) => event_type === 'task.warning')).toEqual([
    expect.objectContaining({ payload: warning }),
  ]);
});

test('messages sent while the agent starts reach it in order once it has', async () => {
  const { submit, bridge, nth } = await startBridgeFor('in process');
  const { task_id } = await submit();
  const send = (message) => bridge.call('task.message.send', { task_id, message });
  const receipts = Promise.all([send('One.'), send('Two.')]);
  const puppet = await nth(0);
  expect(puppet.messages).toEqual([]);
  expect(await receipts).toMatchObject([{ queued: true }, { queued: true }]);
  puppet.host.started({ sessionId: 'session' });
  await new Promise(setImmediate);
  expect(puppet.messages).toEqual(['One.', 'Two.']);
});

test('a message that is queued for a slow start, and then lost, is named in the view', async () => {
  const { submit, bridge, nth, get } = await startBridgeFor('in process');
  const { task_id } = await submit();
  const puppet = await nth(0);
  const receipt = bridge.call('task.message.send', { task_id, message: 'One.' });
  expect(await receipt).toMatchObject({ accepted: true, queued: true });

  puppet.fail(new Error('It never started.'));
  await get(task_id, 45);
  await new Promise(setImmediate);
  expect((await get(task_id)).warnings).toMatchObject([{ code: 'message_not_delivered' }]);
});
