import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { ServerFsError } from '../../contract/errors.js';
import { isTerminal } from '../../contract/tasks.js';
import * as recordTask from '../../history/record-task.js';
import { openPuppetBridge, submission } from '../support/puppet-bridge.js';
import { APPROVAL } from '../support/puppet-runtime.js';
import { scratch } from '../support/scratch.js';

const ALIASES = ['app', 'lib', 'doc'];
const LIMITS = { max_active_tasks: 3, task_timeout_seconds: 600, interaction_timeout_seconds: 100 };
const ENDINGS = ['task.completed', 'task.failed', 'task.cancelled', 'task.interrupted'];
const QUESTION = {
  question_id: 'q',
  prompt: '?',
  options: [],
  multi_select: false,
  allow_free_text: true,
};

const MOVES = {
  submit: 6,
  review: 2,
  start: 5,
  approve: 4,
  ask: 2,
  withdraw: 2,
  answer: 6,
  cancelByAnswer: 1,
  steer: 1,
  cancel: 2,
  finish: 3,
  fail: 2,
  timePasses: 2,
  diskHiccup: 1,
};
const move = fc.record({
  name: fc.oneof(
    ...Object.entries(MOVES).map(([name, weight]) => ({ weight, arbitrary: fc.constant(name) })),
  ),
  pick: fc.nat(5),
  /** Whether the Bridge gets to catch up before the next move. */
  pause: fc.boolean(),
});

afterEach(() => void vi.useRealTimers());

test('any interleaving of submits, answers, cancels, timeouts and faults keeps the invariants', async () => {
  // A real snapshot takes turns of the event loop by the clock, which no seed repeats.
  vi.spyOn(recordTask, 'beginChange').mockResolvedValue(undefined);
  vi.spyOn(recordTask, 'endChange').mockResolvedValue(undefined);
  const endings = new Set<string>();
  const property = fc.asyncProperty(
    fc.array(move, { minLength: 30, maxLength: 80 }),
    async (moves) => {
      vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
      const world = createWorld();
      for (const { name, pick, pause } of moves) {
        world.moves[name](pick);
        if (!pause) continue;
        await setImmediate();
        world.checkWhileRunning();
      }
      for (const ending of await world.stopAndCheck()) endings.add(ending);
    },
  );
  await fc.assert(property, { seed: 20_261_225, numRuns: 60 });

  // The run must have reached every kind of ending, or it has shown little.
  expect([...endings].sort()).toEqual([
    'cancelled',
    'failed AGENT_PROVIDER_ERROR',
    'failed AGENT_RUNTIME_NOT_READY',
    'interrupted AGENT_INTERACTION_TIMED_OUT',
    'interrupted AGENT_PROVIDER_DISCONNECTED',
    'interrupted AGENT_PROVIDER_ERROR',
    'interrupted AGENT_TASK_TIMED_OUT',
    'interrupted BRIDGE_PROTOCOL_ERROR',
    'interrupted BRIDGE_SHUTDOWN',
    'succeeded',
  ]);
});

function createWorld() {
  const root = scratch();
  const { bridge, store, puppets, isFree, log } = openPuppetBridge(root, { limits: LIMITS });
  const acknowledged: string[] = [];
  const calls: Promise<unknown>[] = [];
  const replies: Promise<unknown>[] = [];
  const withdrawals: AbortController[] = [];
  let hiccups = 0;

  const tasks = () => [...store.tasks.list({})];
  const among = <T>(items: T[], pick: number) => items.at(-1 - (pick % Math.min(items.length, 3)));
  // Refusals are part of the game, but only those with a code.
  const attempt = (call: Promise<unknown>) =>
    calls.push(call.catch((error) => expect(error).toBeInstanceOf(ServerFsError)));
  const submit = (pick: number, profile) =>
    attempt(
      bridge
        .call('task.submit', submission({ workdir: ALIASES[pick % 3], profile }))
        .then(({ task_id }) => acknowledged.push(task_id)),
    );
  const withTask = (act: (task_id: string) => Promise<unknown>) => (pick: number) => {
    const id = among(acknowledged, pick);
    if (id) attempt(act(id));
  };
  const respond = (decision) =>
    withTask(async (task_id) => {
      const { pending_request: request } = await bridge.call('task.get', { task_id });
      const target = { task_id, request_id: request?.request_id ?? 'req_0' };
      return request?.kind === 'question'
        ? bridge.call('task.question.answer', {
            ...target,
            answers: [{ question_id: 'q', text: 'x' }],
          })
        : bridge.call('task.approval.respond', { ...target, decision });
    });
  const request = (ask: (host, signal) => Promise<unknown>) => (pick: number) => {
    const host = among(puppets, pick)?.host;
    withdrawals.push(new AbortController());
    if (host) replies.push(ask(host, withdrawals.at(-1)!.signal));
  };

  const moves = {
    submit: (pick) => submit(pick, 'workspace-write'),
    review: (pick) => submit(pick, 'review'),
    start: (pick) => among(puppets, pick)?.host.started({ sessionId: 's' }),
    approve: request((host, signal) => host.approve(APPROVAL, signal)),
    ask: request((host, signal) => host.ask([QUESTION], signal)),
    withdraw: (pick) => among(withdrawals, pick)?.abort(),
    answer: respond('approve_once'),
    cancelByAnswer: respond('cancel_task'),
    steer: withTask((task_id) => bridge.call('task.message.send', { task_id, message: 'hi' })),
    cancel: withTask((task_id) => bridge.call('task.cancel', { task_id })),
    finish: (pick) => among(puppets, pick)?.finish('ok'),
    fail: (pick) => among(puppets, pick)?.fail(new Error('boom')),
    timePasses: (pick) => vi.advanceTimersByTime(pick * 130_000),
    diskHiccup: () =>
      vi.spyOn(store.requests, 'insert').mockImplementationOnce(() => {
        hiccups += 1;
        throw new Error('disk is full');
      }),
  };

  function checkWhileRunning() {
    const active = tasks().filter(({ status }) => !isTerminal(status));
    expect(active.length).toBeLessThanOrEqual(LIMITS.max_active_tasks);
    for (const alias of ALIASES) {
      const writers = puppets.filter(
        ({ task, isClosed }) => !isClosed && task.profile !== 'review' && task.cwd.endsWith(alias),
      );
      expect(writers.length).toBe(isFree(alias) ? 0 : 1);
    }
    for (const { status, pending_request_id } of tasks()) {
      expect(pending_request_id !== null).toBe(status.startsWith('waiting'));
    }
  }

  async function stopAndCheck() {
    await setImmediate();
    await bridge.stop();
    await Promise.all([...calls, ...replies]);
    expect(vi.getTimerCount()).toBe(0);
    expect(puppets.filter(({ isClosed }) => !isClosed)).toEqual([]);
    expect(ALIASES.filter((alias) => !isFree(alias))).toEqual([]);
    expect(log.records.filter(({ level }) => level === 'ERROR')).toHaveLength(hiccups);

    const next = openPuppetBridge(root);
    expect(next.store.tasks.unsettled()).toEqual([]);
    expect([...next.store.tasks.list({})]).toHaveLength(acknowledged.length);
    const endings = acknowledged.map((id) => {
      const events = [...next.store.events.after(id, 0)];
      expect(events.filter(({ event_type }) => ENDINGS.includes(event_type))).toEqual([
        events.at(-1),
      ]);
      const requests = events.flatMap(({ payload_json: { request_id } }) =>
        request_id ? [request_id as string] : [],
      );
      expect(
        requests.filter((request) => next.store.requests.find(request)?.status === 'pending'),
      ).toEqual([]);
      const { status, error_code } = next.store.tasks.get(id);
      return error_code ? `${status} ${error_code}` : status;
    });
    await next.bridge.stop();
    return endings;
  }

  return { moves, checkWhileRunning, stopAndCheck };
}
