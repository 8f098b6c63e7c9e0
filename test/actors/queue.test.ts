import { describe, expect, test, vi } from 'vitest';
import { createRandom } from '../../bench/chaos/random.js';
import { isTerminal } from '../../contract/tasks.js';
import { acquireLease } from '../../leases/lease.js';
import { APPROVAL } from '../support/puppet-runtime.js';
import { failure, KEPT, ROUTES, startBridgeFor } from './bridge-fixture.js';

const queue = true;

describe.each(ROUTES)('%s', (route) => {
  test('queued tasks say what they wait for, start in order, and get their deadline then', async () => {
    const { run, submit, get, nth, store } = await startBridgeFor(route);
    const first = await run();
    await expect(submit()).rejects.toMatchObject(failure('WORKDIR_BUSY'));
    const second = await submit({ queue, prompt: 'Second.', idempotency_key: 'key' });
    const third = await submit({ queue, prompt: 'Third.' });
    expect(second).toMatchObject({
      status: 'queued',
      waiting_for: expect.stringContaining('folder'),
    });
    expect(await submit({ queue, prompt: 'Second.', idempotency_key: 'key' })).toEqual(second);
    expect(await get(second.task_id)).toMatchObject({ deadline_at: null, started_at: null });

    first.puppet.fail(new Error('A failure holds nobody up.'));
    expect((await nth(1)).task.prompt).toBe('Second.');
    const started = await get(second.task_id);
    expect(Date.parse(started.deadline_at!) - Date.parse(started.started_at!)).toBeGreaterThan(
      7_199_000,
    );
    expect(started.waiting_for).toBeUndefined();
    expect(store.queue.all().map(({ task_id }) => task_id)).toEqual([third.task_id]);
  });
});

test('a task waits for room, and for a writer that the Bridge does not know', async () => {
  const limits = { max_active_tasks: 1 };
  const { run, submit, get, nth, settings } = await startBridgeFor('in process', { limits });
  const first = await run({ workdir: 'lib' });
  const { task_id, waiting_for } = await submit({ queue });
  expect(waiting_for).toContain('room');
  const outsider = acquireLease(settings.stateDir, settings.workdirs[0]!);
  first.puppet.finish('Done.');
  await get(first.id, 45);
  expect((await get(task_id)).waiting_for).toContain('folder');
  outsider.release();
  expect((await nth(1)).task.cwd).toBe(settings.workdirs[0]!.root);
});

test('a chain goes on in the same session, and ends with the cause once a link fails', async () => {
  const { run, submit, get, nth, puppets } = await startBridgeFor('in process');
  const first = await run();
  const second = await submit({ after_task_id: first.id, continue_from_task_id: first.id });
  const third = await submit({ after_task_id: second.task_id, workdir: 'lib' });
  const fourth = await submit({ after_task_id: third.task_id, workdir: 'doc' });
  expect(second.waiting_for).toBe(`task ${first.id}`);

  first.puppet.finish('Done.');
  expect((await nth(1)).task.resumeSessionId).toBe('session-0');
  puppets[1]!.fail(new Error('No.'));
  expect((await get(fourth.task_id, 45)).error_code).toBe('AGENT_EARLIER_TASK_FAILED');
  expect(await get(third.task_id)).toMatchObject({
    status: 'failed',
    error_message: `It never started: task ${second.task_id} ended as failed with AGENT_PROVIDER_ERROR.`,
  });
  expect(puppets).toHaveLength(2);
});

test('the next writer waits for the review of the one before', async () => {
  const { run, submit, get, nth, puppets } = await startBridgeFor('in process');
  const first = await run();
  await submit({ after_task_id: first.id, profile: 'review' });
  const next = await submit({ queue });
  first.puppet.finish('Done.');
  const review = await nth(1);
  expect([(await get(next.task_id)).waiting_for, puppets.length]).toEqual([
    expect.stringContaining('review'),
    2,
  ]);
  review.finish('It is right.');
  expect((await nth(2)).task.profile).toBe('workspace-write');
});

test('the next writer waits until the work of the one before has been copied', async () => {
  const { run, submit, get, nth } = await startBridgeFor('in process', { extras: true });
  const first = await run();
  await submit({ after_task_id: first.id, isolated: true });
  const next = await submit({ queue, prompt: 'Next.' });
  first.puppet.finish('Done.');
  const inCopy = await nth(1);
  expect((await get(next.task_id)).waiting_for).toContain('copied');
  inCopy.host.started({ sessionId: 'session' });
  expect((await nth(2)).task.prompt).toBe('Next.');
});

test('a task may be chained into the copy of one that is still in the queue', async () => {
  const { run, submit, get, bridge } = await startBridgeFor('in process', { extras: true });
  const first = await run();
  const { task_id } = await submit({ after_task_id: first.id, isolated: true });
  const review = await submit({ after_task_id: task_id, in_copy_of: task_id, profile: 'review' });
  expect(await get(review.task_id)).toMatchObject({
    waiting_for: `task ${task_id}`,
    isolated: true,
  });

  const apply = () => bridge.call('task.apply', { task_id });
  await expect(apply()).rejects.toMatchObject(failure('AGENT_TASK_NOT_FINISHED'));
  await bridge.call('task.cancel', { task_id });
  await expect(apply()).rejects.toMatchObject(failure('COPY_DISCARDED'));
  expect((await get(review.task_id, 45)).error_code).toBe('AGENT_EARLIER_TASK_FAILED');
});

test('what would be refused at its turn is refused at once, and so is a task past the bound', async () => {
  const { run, submit, bridge } = await startBridgeFor('in process');
  const { id } = await run();
  for (const [more, code] of [
    [{ after_task_id: 'agt_none' }, 'AGENT_TASK_NOT_FOUND'],
    [{ path: 'absent' }, 'WORKDIR_PATH_NOT_FOUND'],
    [{ continue_from_task_id: id, workdir: 'lib' }, 'AGENT_SESSION_NOT_RESUMABLE'],
    [{ after_task_id: id, check: 'test' }, 'COMMAND_NOT_FOUND'],
    [{ unattended: true }, 'SANDBOX_UNAVAILABLE'],
    [{ max_rounds: 2 }, 'INVALID_REQUEST'],
  ] as const) {
    await expect(submit({ queue, ...more })).rejects.toMatchObject(failure(code));
  }
  for (let count = 0; count < 100; count += 1) await submit({ after_task_id: id });
  await expect(submit({ queue })).rejects.toMatchObject(failure('AGENT_TASK_LIMIT_REACHED'));
  expect((await bridge.call('task.list', { status: 'queued', limit: 100 })).next_cursor).toBeNull();
});

test('a queued task obeys the settings of the Bridge that starts it', async () => {
  const before = await startBridgeFor('in process');
  await before.run();
  const { task_id } = await before.submit({ queue });
  await before.stop();
  const after = await startBridgeFor('in process', { app: { agentMode: 'review' } }, before.root);
  expect((await after.get(task_id, 45)).error_code).toBe('AGENT_PROFILE_NOT_ALLOWED');
});

test('a list waits for the next of several tasks, and its rows tell them apart', async () => {
  const { run, bridge } = await startBridgeFor('in process', { extras: true });
  const preamble = 'Follow the rules of this repository. '.repeat(30);
  const one = await run({ prompt: `${preamble}Fix the parser.` });
  const other = await run({ prompt: `${preamble}Fix the printer.`, workdir: 'lib' });
  const list = async () =>
    (await bridge.call('task.list', { task_ids: [one.id, other.id], wait_seconds: 45 })).tasks;

  const first = list();
  await new Promise(setImmediate);
  one.puppet.finish('The parser\nis fixed.');
  expect(await first).toMatchObject([
    { status: 'running', asked: expect.stringMatching(/ … .*Fix the printer\.$/) },
    { status: 'succeeded', outcome: 'The parser is fixed.', diff_size: { files: 0 } },
  ]);
  const second = list();
  await new Promise(setImmediate);
  void other.host.approve(APPROVAL, KEPT);
  expect((await second)[0]!.pending_request).toMatchObject({
    payload: { command_display: 'make test' },
  });
  await expect(bridge.call('task.list', { task_ids: ['agt_none'] })).rejects.toMatchObject(
    failure('AGENT_TASK_NOT_FOUND'),
  );
});

interface Modelled {
  id: string;
  workdir: string;
  after: Modelled | undefined;
  status: string;
}

// The model is the promise in the manual, and knows nothing of the charts.
test.each([1, 2, 3, 4])(
  'no task is lost, started twice or left waiting (seed %i)',
  async (seed) => {
    const random = createRandom(seed);
    const options = { limits: { max_active_tasks: 2 } };
    let site = await startBridgeFor('in process', options);
    const model: Modelled[] = [];
    const launched: string[] = [];
    const having = (status: string) => model.filter((task) => task.status === status);
    const puppetOf = (task: Modelled) =>
      site.puppets.find((puppet) => puppet.task.prompt === String(model.indexOf(task)));

    async function expectModel() {
      for (const task of having('queued')) {
        const running = having('starting');
        const earlier = task.after?.status ?? 'succeeded';
        if (!isTerminal(earlier as never)) continue;
        if (earlier !== 'succeeded') task.status = 'failed';
        else if (running.length < 2 && !running.some(({ workdir }) => workdir === task.workdir))
          task.status = 'starting';
      }
      await vi.waitUntil(() => having('starting').every(puppetOf), {
        interval: 2,
        timeout: 30_000,
      });
      await new Promise(setImmediate);
      expect(model.map(({ id }) => site.store.tasks.get(id).status)).toEqual(
        model.map(({ status }) => status),
      );
    }

    async function end(task: Modelled, status: string) {
      task.status = status;
      if (status === 'cancelled') await site.bridge.call('task.cancel', { task_id: task.id });
      else if (status === 'failed') puppetOf(task)!.fail(new Error('No.'));
      else puppetOf(task)!.finish('Done.');
      await site.get(task.id, 45);
    }

    for (let move = 0; move < 40; move += 1) {
      const [running, queued] = [having('starting'), having('queued')];
      const dice = random.below(12);
      if (dice < 3 && running.length > 0) {
        await end(
          random.pick(running),
          random.pick(['succeeded', 'succeeded', 'failed', 'cancelled']),
        );
      } else if (dice === 3 && queued.length > 0) {
        await end(random.pick(queued), 'cancelled');
      } else if (dice === 4) {
        await site.stop();
        launched.push(...site.puppets.map(({ task }) => task.prompt));
        for (const task of running) task.status = 'interrupted';
        site = await startBridgeFor('in process', options, site.root);
      } else {
        const workdir = random.pick(['app', 'lib', 'doc']);
        const after =
          model.length > 0 && random.oneIn(3) ? random.pick(model.slice(-4)) : undefined;
        const more = { queue, workdir, prompt: String(model.length), after_task_id: after?.id };
        model.push({ id: (await site.submit(more)).task_id, workdir, after, status: 'queued' });
      }
      await expectModel();
    }
    while (having('starting').length > 0) {
      await end(having('starting')[0]!, 'succeeded');
      await expectModel();
    }
    launched.push(...site.puppets.map(({ task }) => task.prompt));
    expect([having('queued'), site.store.queue.all()]).toEqual([[], []]);
    expect(launched).toEqual([...new Set(launched)]);
  },
);
