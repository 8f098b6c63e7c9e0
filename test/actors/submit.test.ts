import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DEFAULT_TASK_LIMITS } from '../../contract/limits.js';
import { scratch } from '../support/scratch.js';
import { failure, ROUTES, startBridgeFor } from './bridge-fixture.js';

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

describe.each(ROUTES)('%s', (route) => {
  test('a task is acknowledged as queued, runs, and frees its workdir before it shows succeeded', async () => {
    const { submit, nth, get, eventTypes, isFree } = await startBridgeFor(route);
    const receipt = await submit({ correlation_id: 'chat-7', idempotency_key: 'k' });
    expect(receipt).toEqual({
      task_id: expect.stringMatching(/^agt_[0-9a-f]{24}$/),
      status: 'queued',
      correlation_id: 'chat-7',
      idempotency_key: 'k',
    });
    const puppet = await nth(0);
    expect(await get(receipt.task_id)).toMatchObject({ status: 'starting', result: null });
    expect(isFree('app')).toBe(false);

    puppet.host.started({ sessionId: 'private-session' });
    puppet.finish('héllo');
    const view = await get(receipt.task_id, 45);
    expect(isFree('app')).toBe(true);
    expect(view).toMatchObject({
      status: 'succeeded',
      final_response: 'héllo',
      result: { storage: 'inline', size_bytes: 6, sha256: sha256('héllo'), retrievable: false },
      completed_at: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$/),
    });
    expect(JSON.stringify(view)).not.toContain('private-session');
    expect(await eventTypes(receipt.task_id)).toEqual(['task.started', 'task.completed']);
  });

  test('Bridge: the model reaches the adapter, the fingerprint and manifest 2', async () => {
    const { complete, puppets, store } = await startBridgeFor(route);
    const view = await complete('ok', { model: 'Odd/モデル v2', prompt: 'é' });
    expect(puppets[0]!.task.model).toBe('Odd/モデル v2');
    expect(view.requested_model).toBe('Odd/モデル v2');
    expect(store.tasks.get(view.task_id).request_fingerprint).toBe(
      sha256(
        `{"continue_from_task_id":null,"correlation_id":null,"path":"","profile":"workspace-write","prompt_sha256":"${sha256('é')}","requested_model":"Odd/モデル v2","runtime":"codex","workdir":"app"}`,
      ),
    );
    expect(view.manifest).toEqual({
      schema_version: 2,
      bridge_version: '0.10.0',
      protocol_version: 1,
      runtime: { name: 'codex', version: '1.2.3', in_flight_recovery: 'session-resume' },
      workspace: { alias: 'app', slot: 1, relative_cwd: '', profile: 'workspace-write' },
      model: { requested: 'Odd/モデル v2' },
      policy: {
        read_only: false,
        agent_mode: 'workspace-write',
        policy_sha256: sha256(
          '{"agent_mode":"workspace-write","agent_runtimes":["claude","codex"],"alias":"app","read_only":false,"slot":1}',
        ),
      },
      limits: DEFAULT_TASK_LIMITS,
      advisor: { enabled: false, preflight_status: 'disabled' },
      continuation: { from_task_id: null },
      correlation_id: null,
      idempotency_key: null,
      deadline_at: view.deadline_at,
    });
    expect(view.manifest_sha256).toBe(sha256(JSON.stringify(view.manifest)));
  });

  test('Bridge: model is accepted only within its bounds, and unknown fields are rejected', async () => {
    const { submit, puppets } = await startBridgeFor(route);
    const models = ['', ' a', 'a\n', 'a\u007F', 'é'.repeat(257), 7];
    for (const more of [
      ...models.map((model) => ({ model })),
      { temperature: 1 },
      { path: undefined },
    ]) {
      await expect(submit(more as never)).rejects.toMatchObject(failure('INVALID_REQUEST'));
    }
    expect(puppets).toEqual([]);
    await submit({ model: 'é'.repeat(256), correlation_id: null });
  });

  test('Bridge: continuations with and without a model differ, and never inherit one', async () => {
    const { complete, submit, puppets } = await startBridgeFor(route);
    const first = await complete('one', { model: 'big' });
    const next = { continue_from_task_id: first.task_id, idempotency_key: 'k' };
    const second = await complete('two', next);
    expect(puppets[1]!.task).toMatchObject({ resumeSessionId: 'session-0', model: undefined });
    expect(second).toMatchObject({ requested_model: null, continue_from_task_id: first.task_id });
    await expect(submit({ ...next, model: 'big' })).rejects.toMatchObject(
      failure('AGENT_IDEMPOTENCY_CONFLICT'),
    );
  });

  test('twenty submissions at once with one key start one agent, and a later one gets its status', async () => {
    const { submit, nth, get, puppets } = await startBridgeFor(route);
    const receipts = await Promise.all(
      Array.from({ length: 20 }, () => submit({ idempotency_key: 'k' })),
    );
    expect(new Set(receipts.map(({ task_id }) => task_id)).size).toBe(1);
    (await nth(0)).finish('ok');
    await get(receipts[0]!.task_id, 45);
    expect(await submit({ idempotency_key: 'k', path: './', wait_seconds: 1 })).toMatchObject({
      status: 'succeeded',
      task: { final_response: 'ok' },
    });
    expect(puppets).toHaveLength(1);
  });

  test('each refusal has its code, and leaves no task and no lease', async () => {
    const { submit, root, bridge, isFree } = await startBridgeFor(route);
    writeFileSync(join(root, 'app/file'), '');
    symlinkSync(root, join(root, 'app/up'));
    const refusals = {
      WORKDIR_NOT_FOUND: [{ workdir: 'nope' }],
      AGENT_RUNTIME_NOT_ALLOWED: [{ runtime: 'qoder' }, { runtime: 'fake' }],
      AGENT_RUNTIME_UNAVAILABLE: [{ runtime: 'claude' }],
      AGENT_PROFILE_NOT_ALLOWED: [{ profile: 'root' }],
      INVALID_WORKDIR_PATH: ['/etc', '../lib', 'a\0', 'file', 'up'].map((path) => ({ path })),
      WORKDIR_PATH_NOT_FOUND: [{ path: 'missing' }],
      AGENT_PROMPT_TOO_LARGE: [{ prompt: 'é'.repeat(32_769) }],
      AGENT_TASK_NOT_FOUND: [{ continue_from_task_id: 'agt_0' }],
      INVALID_REQUEST: [{ prompt: ' \n' }, { idempotency_key: '' }, { wait_seconds: 231 }],
    };
    for (const [code, cases] of Object.entries(refusals)) {
      for (const more of cases)
        await expect(submit(more as never)).rejects.toMatchObject(failure(code));
    }
    expect((await bridge.call('task.list', {})).tasks).toEqual([]);
    expect(isFree('app')).toBe(true);
  });

  test('one writer has a workdir, reviews run beside it, and the limit counts them all', async () => {
    const { run, submit, bridge, isFree } = await startBridgeFor(route, {
      limits: { max_active_tasks: 3 },
    });
    const writer = await run();
    await expect(submit()).rejects.toMatchObject(failure('WORKDIR_BUSY'));
    await run({ profile: 'review' });
    await run({ profile: 'review' });
    await expect(submit({ workdir: 'lib' })).rejects.toMatchObject(
      failure('AGENT_TASK_LIMIT_REACHED'),
    );
    expect(isFree('lib')).toBe(true);
    await bridge.call('task.cancel', { task_id: writer.id });
    expect(isFree('app')).toBe(true);
    await run({ workdir: 'lib' });
  });

  test('a read-only workdir takes reviews only, and a disabled one nothing', async () => {
    const review = await startBridgeFor(route, { app: { agentMode: 'review', readOnly: true } });
    await expect(review.submit()).rejects.toMatchObject(failure('AGENT_PROFILE_NOT_ALLOWED'));
    expect(await review.complete('fine', { profile: 'review' })).toMatchObject({
      status: 'succeeded',
    });
    const disabled = await startBridgeFor(route, { app: { agentMode: 'disabled' } });
    await expect(disabled.submit()).rejects.toMatchObject(failure('AGENT_DISABLED'));
  });

  test('only an ended task with a session can be continued, and only where it ran', async () => {
    const { run, submit, complete, bridge } = await startBridgeFor(route);
    const running = await run();
    const review = await complete('ok', { profile: 'review' });
    const { task_id: neverStarted } = await submit({ workdir: 'lib' });
    await bridge.call('task.cancel', { task_id: neverStarted });
    const refusals = [
      [{ continue_from_task_id: running.id }, 'AGENT_SESSION_NOT_RESUMABLE'],
      [{ continue_from_task_id: neverStarted, workdir: 'lib' }, 'AGENT_SESSION_NOT_RESUMABLE'],
      [{ continue_from_task_id: review.task_id, workdir: 'lib' }, 'AGENT_SESSION_NOT_RESUMABLE'],
    ] as const;
    for (const [more, code] of refusals)
      await expect(submit(more)).rejects.toMatchObject(failure(code));
  });
});

test('a continuation or a replay is refused once its alias names another folder', async () => {
  const before = await startBridgeFor('in process');
  const { task_id } = await before.complete('ok', { idempotency_key: 'k' });
  await before.stop();
  const after = await startBridgeFor('in process', { app: { root: scratch() } }, before.root);
  await expect(after.submit({ continue_from_task_id: task_id })).rejects.toThrow(
    /named another folder/,
  );
  await expect(after.submit({ idempotency_key: 'k' })).rejects.toMatchObject(
    failure('AGENT_IDEMPOTENCY_CONFLICT'),
  );
});

test('the tasks of a folder are not listed within the one that took its alias', async () => {
  const before = await startBridgeFor('in process');
  const old = await before.complete('old');
  await before.stop();
  const { bridge, complete } = await startBridgeFor(
    'in process',
    { app: { root: scratch() } },
    before.root,
  );
  const fresh = await complete('fresh');

  const within = await bridge.call('task.list', { within: ['app'] });
  expect(within.tasks.map(({ task_id }) => task_id)).toEqual([fresh.task_id]);
  const all = await bridge.call('task.list', {});
  expect(all.tasks.map(({ task_id }) => task_id)).toEqual([fresh.task_id, old.task_id]);
  expect(JSON.stringify(all)).not.toContain(before.root);
});

test('a writer also keeps others out of the workdirs around and inside its own', async () => {
  const root = scratch();
  const { run, submit, bridge, isFree } = await startBridgeFor(
    'in process',
    { app: { root } },
    root,
  );
  const inner = [await run({ workdir: 'lib' }), await run({ workdir: 'doc' })];
  expect(isFree('app')).toBe(false);
  await expect(submit()).rejects.toMatchObject(failure('WORKDIR_BUSY'));
  for (const { id } of inner) await bridge.call('task.cancel', { task_id: id });

  const outer = await run();
  expect([isFree('lib'), isFree('doc')]).toEqual([false, false]);
  await bridge.call('task.cancel', { task_id: outer.id });
  expect(['app', 'lib', 'doc'].filter((alias) => !isFree(alias))).toEqual([]);
});

test('a task starts in its folder, and a missing CLI refuses it with the remedy', async () => {
  const { run, root } = await startBridgeFor('in process');
  mkdirSync(join(root, 'app/src/ui'), { recursive: true });
  expect((await run({ path: 'src//ui/' })).puppet.task.cwd).toBe(join(root, 'app/src/ui'));

  const probe = async () => ({ available: false, missing: true, detail: 'Install it.' }) as const;
  const missing = await startBridgeFor('in process', { runtime: { probe } });
  await expect(missing.submit()).rejects.toMatchObject({
    code: 'AGENT_RUNTIME_UNAVAILABLE',
    message: 'Install it.',
  });
});

test('the prompt is not stored; with extras a redacted copy is', async () => {
  const prompt = `Rotate the keys\nwith token=hunter2hunter2 ${'and so on '.repeat(20)}TAIL`;
  for (const extras of [false, true]) {
    const { complete, bridge, stop, settings } = await startBridgeFor('in process', { extras });
    await complete('ok', { prompt });
    const { tasks } = await bridge.call('task.list', {});
    expect(tasks[0]!.title).toEqual(
      extras ? expect.stringMatching(/^Rotate the keys with token=<redacted> and.*…$/) : null,
    );
    await stop();
    const stored = readdirSync(settings.stateDir)
      .filter((name) => name.startsWith('state.sqlite3'))
      .map((name) => readFileSync(join(settings.stateDir, name), 'latin1'))
      .join('');
    expect(['Rotate', 'hunter2', 'TAIL'].filter((word) => stored.includes(word))).toEqual(
      extras ? ['Rotate', 'TAIL'] : [],
    );
  }
});
