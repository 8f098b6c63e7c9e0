import { once } from 'node:events';
import { describe, expect, test, vi } from 'vitest';
import type { CatalogSession, Discovery, SessionHost } from '../../runtimes/runtime.js';
import { isRunning } from '../support/processes.js';
import { APPROVAL } from '../support/puppet-runtime.js';
import { failure, KEPT, ROUTES, startBridgeFor } from './bridge-fixture.js';

/** A real process under the real guard. */
async function startSleeper(spawn: SessionHost['spawn']) {
  const { stdout } = spawn({
    file: '/bin/sh',
    args: ['-c', 'echo $$; exec /bin/sleep 600'],
    cwd: '/',
    env: {},
  });
  return Number(String((await once(stdout, 'data'))[0]));
}

const diskFull = () => {
  throw new Error('database or disk is full');
};

test('a child that throws in an action ends alone, and its process and lease are freed', async () => {
  const { run, get, store, isFree, log } = await startBridgeFor('in process');
  const [victim, bystander] = [await run(), await run({ workdir: 'lib' })];
  const pid = await startSleeper(victim.host.spawn);
  vi.spyOn(store.requests, 'insert').mockImplementationOnce(diskFull);

  expect(await victim.host.approve(APPROVAL, KEPT)).toBeUndefined();
  expect(await get(victim.id, 45)).toMatchObject({
    status: 'interrupted',
    error_code: 'BRIDGE_PROTOCOL_ERROR',
  });
  expect([isRunning(pid), isFree('app'), isFree('lib')]).toEqual([false, true, false]);
  expect(log.records).toContainEqual(
    expect.objectContaining({ event: 'actor_crashed', id: victim.id }),
  );
  bystander.puppet.finish('unharmed');
  expect(await get(bystander.id, 45)).toMatchObject({ final_response: 'unharmed' });
});

test('a child that throws as it starts is ended too, once the database takes writes again', async () => {
  const { submit, store, isFree, puppets } = await startBridgeFor('in process');
  vi.spyOn(store.events, 'append')
    .mockImplementationOnce(diskFull)
    .mockImplementationOnce(diskFull);
  expect(await submit({ wait_seconds: 45 })).toMatchObject({ status: 'interrupted' });
  expect([isFree('app'), puppets]).toEqual([true, []]);
});

test('an answer that could not be stored is neither acknowledged nor passed on', async () => {
  const { run, get, store, bridge } = await startBridgeFor('in process');
  const { id, host } = await run();
  const reply = host.approve(APPROVAL, KEPT);
  const request_id = (await get(id, 45)).pending_request_id!;
  vi.spyOn(store.requests, 'resolve').mockImplementationOnce(diskFull);
  await expect(
    bridge.call('task.approval.respond', { task_id: id, request_id, decision: 'approve_once' }),
  ).rejects.toMatchObject(failure('REQUEST_STALE'));
  expect(await reply).toBeUndefined();
});

test('a submission that could not be stored frees the lease', async () => {
  const { submit, store, isFree } = await startBridgeFor('in process');
  vi.spyOn(store.tasks, 'insert').mockImplementationOnce(diskFull);
  await expect(submit()).rejects.toMatchObject(failure('BRIDGE_PROTOCOL_ERROR'));
  expect(isFree('app')).toBe(true);
});

test('stopping interrupts each task, answers its waiters and refuses new work', async () => {
  const { run, get, stop, submit, isFree } = await startBridgeFor('in process');
  const { id, host } = await run();
  const pid = await startSleeper(host.spawn);
  const waiting = get(id, 45);
  const stopped = stop();
  await expect(submit({ workdir: 'lib' })).rejects.toMatchObject(failure('BRIDGE_CLOSED'));
  await stopped;
  expect(await waiting).toMatchObject({ status: 'interrupted', error_code: 'BRIDGE_SHUTDOWN' });
  expect([isRunning(pid), isFree('app')]).toEqual([false, true]);
  await expect(get(id)).rejects.toMatchObject(failure('BRIDGE_CLOSED'));
});

describe.each(ROUTES)('discovery %s', (route) => {
  async function start(session: Partial<CatalogSession>, timeoutMs = 60_000) {
    const pids: Promise<number>[] = [];
    const opened = new EventTarget();
    const disconnect = vi.fn(async () => {});
    const discovery: Discovery = {
      scope: 'runtime_catalog',
      source: 'puppet',
      timeoutMs,
      open(spawn) {
        const pid = startSleeper(spawn);
        pids.push(pid);
        opened.dispatchEvent(new Event('open'));
        return {
          connect: () => pid.then(() => {}),
          list: () => new Promise(() => {}),
          disconnect,
          ...session,
        };
      },
    };
    const { bridge } = await startBridgeFor(route, { runtime: { discovery } });
    const list = (signal?: AbortSignal) =>
      bridge.call('runtime.models', { runtime: 'codex' }, signal);
    async function running(count: number) {
      while (pids.length < count) await once(opened, 'open');
      return Promise.all(pids);
    }
    return { bridge, list, running, disconnect };
  }

  test('a catalog arrives after its process is gone, and says if it was cut', async () => {
    const models = [{ id: 'm', display_name: 'M' }];
    const { list, running } = await start({ list: async () => ({ models, truncated: true }) });
    expect(await list()).toEqual({
      runtime: 'codex',
      status: 'ok',
      scope: 'runtime_catalog',
      source: 'puppet',
      models,
      truncated: true,
    });
    expect((await running(1)).filter(isRunning)).toEqual([]);
  });

  test("a failure or a timeout is only a status, with none of the provider's words", async () => {
    const unavailable = { status: 'unavailable', scope: 'none', source: 'codex', models: [] };
    const failing = await start({ list: () => Promise.reject(new Error('secret-token')) });
    expect(await failing.list()).toMatchObject({
      ...unavailable,
      detail: expect.not.stringContaining('secret'),
    });
    const hanging = await start({}, 10);
    expect(await hanging.list()).toMatchObject({
      ...unavailable,
      detail: expect.stringContaining('in time'),
    });
    expect([failing, hanging].map(({ disconnect }) => disconnect.mock.calls.length)).toEqual([
      1, 1,
    ]);
  });

  test('four run at once at most, and callers that leave cancel theirs', async () => {
    const { bridge, list, running } = await start({});
    const leaving = new AbortController();
    const listings = Promise.allSettled([1, 2, 3, 4].map(() => list(leaving.signal)));
    const pids = await running(4);
    expect(await list()).toMatchObject({
      status: 'unavailable',
      detail: expect.stringContaining('Too many'),
    });

    leaving.abort();
    await listings;
    let seen = await bridge.call('bridge.inspect', {});
    while (seen.children.some(({ live }) => live)) {
      seen = await bridge.call('bridge.inspect', { after_version: seen.version, wait_seconds: 45 });
    }
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test('Bridge: runtime.models takes runtime alone or the whole advice shape, and nothing else', async () => {
    const { bridge } = await startBridgeFor(route);
    const list = (more) => bridge.call('runtime.models', { runtime: 'codex', ...more });
    for (const more of [
      { workdir: 'app' },
      { task_prompt: 'x' },
      { path: 'src' },
      { profile: 'review' },
      { limit: 1 },
    ]) {
      await expect(list(more)).rejects.toMatchObject(failure('INVALID_REQUEST'));
    }
    await expect(list({ workdir: 'app', task_prompt: 'x', path: 'gone' })).rejects.toMatchObject(
      failure('WORKDIR_PATH_NOT_FOUND'),
    );
    expect(await list({})).toEqual({
      runtime: 'codex',
      status: 'unsupported',
      scope: 'none',
      source: 'codex',
      models: [],
    });
    expect(await list({ workdir: 'app', task_prompt: 'x' })).toMatchObject({
      model_advice: { status: 'not_applicable' },
    });
  });
});
