import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { ServerFsError } from '../../contract/errors.js';
import { until } from '../support/processes.js';
import { APPROVAL } from '../support/puppet-runtime.js';
import { failure, KEPT, ROUTES, startBridgeFor } from './bridge-fixture.js';

describe.each(ROUTES)('%s', (route) => {
  test('a wait ends when the task needs an answer, has an event or ends', async () => {
    const { run, get, bridge } = await startBridgeFor(route);
    const { id, host, puppet } = await run();
    const { next_after_event_id: after_event_id } = await bridge.call('task.events', {
      task_id: id,
    });
    const news = bridge.call('task.events', { task_id: id, after_event_id, wait_seconds: 45 });
    const needed = get(id, 45);
    expect(await get(id, 0.01)).toMatchObject({ status: 'running' });

    host.event('agent.message', { text: 'Looking.' });
    expect((await news).events).toMatchObject([
      { schema_version: 1, payload: { text: 'Looking.' } },
    ]);
    const withdrawal = new AbortController();
    void host.approve(APPROVAL, withdrawal.signal);
    expect(await needed).toMatchObject({ status: 'waiting_for_approval' });

    withdrawal.abort();
    const ended = get(id, 45);
    puppet.finish('ok');
    expect(await ended).toMatchObject({ status: 'succeeded' });
  });

  test('a caller that leaves ends its wait, and not the task', async () => {
    const { run, get, bridge } = await startBridgeFor(route);
    const { id } = await run();
    const leaving = new AbortController();
    const waiting = bridge.call('task.get', { task_id: id, wait_seconds: 45 }, leaving.signal);
    await get(id);
    leaving.abort();
    await Promise.allSettled([waiting]);
    expect(await get(id)).toMatchObject({ status: 'running' });
  });

  test('the view has the last activity, the usage, and the partial answer of a failed task', async () => {
    const { run, get, root } = await startBridgeFor(route);
    const { id, host, puppet } = await run();
    const usage = { input_tokens: 30, cached_input_tokens: 10, output_tokens: 5 };
    host.draft(`Half of ${root}/app/a.ts is done.`);
    host.usage(usage);
    host.event('provider.error', { message: 'waiting for\nnetwork', will_retry: true });
    expect(await get(id)).toMatchObject({
      last_activity: 'provider.error: waiting for network',
      last_activity_at: expect.any(String),
      usage,
      partial_response: null,
    });
    puppet.fail(new ServerFsError('AGENT_PROVIDER_ERROR', `cannot read ${root}/app/b.ts`));
    expect(await get(id, 45)).toMatchObject({
      status: 'failed',
      error_code: 'AGENT_PROVIDER_ERROR',
      error_message: 'cannot read <workdir>/b.ts',
      partial_response: 'Half of <workdir>/a.ts is done.',
      final_response: null,
    });
  });

  test('events past a limit are cut or dropped and marked, and the task succeeds', async () => {
    const { run, get, events } = await startBridgeFor(route, {
      limits: { max_events_per_task: 2 },
    });
    const { id, host, puppet } = await run();
    host.event('tool.started', { tool: 'Write', input: { content: 'x'.repeat(1_000_000) } });
    host.event('tool.started', { many: Array.from({ length: 50_000 }, (_, index) => index) });
    host.event('tool.started', { tool: 'third' });
    host.event('tool.started', { tool: 'fourth' });
    puppet.finish('ok');
    expect(await get(id, 45)).toMatchObject({
      status: 'succeeded',
      last_activity: 'tool.started: fourth',
    });
    expect(await events(id)).toMatchObject([
      { event_type: 'task.started' },
      {
        payload: {
          tool: 'Write',
          truncated: true,
          input: { content: expect.stringMatching(/^x{30000,65000}…$/) },
        },
      },
      { payload: { truncated: true } },
      { event_type: 'task.events_dropped' },
      { event_type: 'task.completed' },
    ]);
  });

  test('event pages stop at the reply limit, and join to the whole', async () => {
    const { run, bridge } = await startBridgeFor(route);
    const { id, host } = await run();
    for (let index = 0; index < 40; index += 1)
      host.event('agent.message', { index, text: 'x'.repeat(60_000) });
    const seen: unknown[] = [];
    let page = { next_after_event_id: 0, has_more: true as boolean | undefined };
    while (page.has_more) {
      const read = await bridge.call('task.events', {
        task_id: id,
        after_event_id: page.next_after_event_id,
      });
      seen.push(...read.events.map(({ payload }) => payload.index));
      page = { has_more: read.has_more, next_after_event_id: read.next_after_event_id };
    }
    expect(seen).toEqual([undefined, ...Array.from({ length: 40 }, (_, index) => index)]);
    await expect(bridge.call('task.events', { task_id: id, limit: 501 })).rejects.toMatchObject(
      failure('INVALID_LIMIT'),
    );
  });

  test('a long answer is spooled privately, and one past the limit fails the task', async () => {
    const { complete, eventTypes, settings } = await startBridgeFor(route, {
      limits: { max_spooled_result_bytes: 400_000 },
    });
    const view = await complete('€'.repeat(100_000));
    expect(view).toMatchObject({
      final_response: '€'.repeat(21_845),
      final_response_truncated: true,
      result: { storage: 'spool', size_bytes: 300_000, retrievable: true },
    });
    expect((await eventTypes(view.task_id)).slice(-2)).toEqual([
      'task.result_spooled',
      'task.completed',
    ]);
    const file = join(settings.stateDir, 'results', `${view.task_id}.txt`);
    expect([file, join(file, '..')].map((path) => statSync(path).mode & 0o777)).toEqual([
      0o600, 0o700,
    ]);

    expect(await complete('\u0001'.repeat(200_000))).toMatchObject({
      result: { storage: 'spool' },
    });
    expect(await complete('x'.repeat(400_001))).toMatchObject({
      status: 'failed',
      error_code: 'AGENT_RESULT_TOO_LARGE',
    });
  });

  test('a result is read on character boundaries, and a wrong place is named', async () => {
    const { complete, run, bridge } = await startBridgeFor(route);
    const { task_id } = await complete('a€');
    const read = (more) => bridge.call('task.result.read', { task_id, ...more });
    expect(await read({ max_bytes: 3 })).toMatchObject({
      text: 'a',
      next_offset_bytes: 1,
      eof: false,
    });
    expect(await read({ offset_bytes: 4 })).toMatchObject({ text: '', eof: true });
    for (const offset_bytes of [-1, 2, 5]) {
      await expect(read({ offset_bytes })).rejects.toMatchObject(failure('INVALID_RESULT_OFFSET'));
    }
    for (const max_bytes of [0, 2, 65_537]) {
      await expect(read({ offset_bytes: 1, max_bytes })).rejects.toMatchObject(
        failure('INVALID_RESULT_LIMIT'),
      );
    }
    await expect(read({ task_id: (await run()).id })).rejects.toMatchObject(
      failure('AGENT_RESULT_NOT_RETRIEVABLE'),
    );
  });

  test('tasks are listed newest first, by workdir, status and prefix, in pages', async () => {
    const { complete, run, bridge } = await startBridgeFor(route);
    const [a, b, c] = [
      (await complete('a')).task_id,
      (await complete('b', { workdir: 'lib' })).task_id,
      (await run()).id,
    ];
    const list = async (params) =>
      (await bridge.call('task.list', params)).tasks.map(({ task_id }) => task_id);
    expect(await list({})).toEqual([c, b, a]);
    expect(await list({ workdir: 'app' })).toEqual([c, a]);
    expect(await list({ status: 'active' })).toEqual([c]);
    expect(await list({ status: 'succeeded', workdir: 'lib' })).toEqual([b]);
    expect(await list({ id_prefix: a.slice(0, 14) })).toEqual([a]);
    expect(await bridge.call('task.list', { within: ['lib'], limit: 1 })).toMatchObject({
      tasks: [{ task_id: b }],
      next_cursor: null,
    });
    const { next_cursor } = await bridge.call('task.list', { limit: 2 });
    expect(await bridge.call('task.list', { limit: 2, cursor: next_cursor! })).toMatchObject({
      tasks: [{ task_id: a }],
      next_cursor: null,
    });
    await expect(list({ cursor: '1 OR 1' })).rejects.toMatchObject(failure('INVALID_REQUEST'));
  });

  test('a search finds the tasks that have every word, in any case, a page at a time', async () => {
    const { complete, bridge } = await startBridgeFor(route, { extras: true });
    for (const prompt of ['Über 100% sure', 'über all', 'Other']) await complete('ok', { prompt });
    const titles = async (search: string, limit = 20) =>
      (await bridge.call('task.list', { search, limit })).tasks.map(({ title }) => title);

    expect(await titles(' ÜBER  codex ')).toEqual(['über all', 'Über 100% sure']);
    expect(await titles('%', 1)).toEqual(['Über 100% sure']);
    expect(await titles('über other')).toEqual([]);
    expect(await titles(' ')).toHaveLength(3);
  });

  test('inspection keeps the last undos among the children', async () => {
    const { complete, bridge } = await startBridgeFor(route, { extras: true });
    const { task_id } = await complete('ok');
    for (let count = 0; count < 11; count += 1)
      await bridge.call('task.undo', { task_id, dry_run: true });
    const { children } = await bridge.call('bridge.inspect', {});

    expect(children.filter(({ machine }) => machine === 'undo')).toMatchObject(
      Array(10).fill({
        machine: 'undo',
        live: false,
        outcome: 'checked',
        path: ['live.locking', 'live.planning', 'done'],
      }),
    );
  });

  test('inspection shows each live actor, and the path of a finished task is kept', async () => {
    const { run, get, bridge } = await startBridgeFor(route);
    const { id, host, puppet } = await run();
    const before = await bridge.call('bridge.inspect', {});
    expect(before).toMatchObject({
      path: ['serving'],
      children: [{ id, machine: 'task', live: true }],
    });
    const changed = bridge.call('bridge.inspect', {
      after_version: before.version,
      wait_seconds: 45,
    });
    void host.approve(APPROVAL, KEPT);
    expect((await changed).children[0]!.path).toContain('live.working.advising');

    await get(id, 45);
    puppet.finish('ok');
    await until(async () => (await get(id)).completed_at);
    expect((await bridge.call('task.path', { task_id: id })).path).toEqual([
      ...['snapshotting', 'launching'].map((state) => `live.starting.${state}`),
      ...['running', 'advising', 'waiting.approval'].map((state) => `live.working.${state}`),
      'live.answered',
      ...['closing', 'killing', 'snapshotting'].map((state) => `cleanup.${state}`),
      'done',
    ]);
    expect((await bridge.call('bridge.inspect', {})).children).toEqual([]);
  });
});

test('chunks of any size join to the exact result, inline or spooled', async () => {
  const { complete, bridge } = await startBridgeFor('in process', {
    limits: { max_final_response_bytes: 30 },
  });
  const property = fc.asyncProperty(
    fc.string({ unit: 'binary', maxLength: 30 }),
    fc.integer({ min: 4, max: 40 }),
    async (answer, max_bytes) => {
      const { task_id } = await complete(answer);
      let text = '';
      let chunk = { next_offset_bytes: 0, eof: false, text };
      while (!chunk.eof) {
        chunk = await bridge.call('task.result.read', {
          task_id,
          max_bytes,
          offset_bytes: chunk.next_offset_bytes,
        });
        text += chunk.text;
      }
      expect(text).toBe(answer);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 40 });
});

test('a task past retention goes with its events, its spool file and its key', async () => {
  const limits = { retention_seconds: 3600, max_final_response_bytes: 1 };
  const { complete, get, store, settings } = await startBridgeFor('in process', { limits });
  const { task_id } = await complete('long', { idempotency_key: 'k' });
  const spool = join(settings.stateDir, 'results', `${task_id}.txt`);
  await complete('');
  expect(existsSync(spool)).toBe(true);

  vi.setSystemTime(Date.now() + 3_601_000);
  const next = await complete('', { idempotency_key: 'k' }).finally(() => vi.useRealTimers());
  expect(next.task_id).not.toBe(task_id);
  await expect(get(task_id)).rejects.toMatchObject(failure('AGENT_TASK_NOT_FOUND'));
  expect([existsSync(spool), [...store.events.after(task_id, 0)]]).toEqual([false, []]);
});
