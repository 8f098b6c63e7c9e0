import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createActor } from 'xstate';
import { isTerminal, type TaskStatus } from '../../contract/tasks.js';
import { generatePaths, type Path } from '../../machines/paths/generate-paths.js';
import { MODELS } from '../../machines/paths/models.js';
import { taskMachine } from '../../machines/task/task-machine.js';
import type { TaskPorts } from '../../machines/task/types.js';
import { assertTransition } from '../../persistence/tasks.js';
import {
  describeStatus,
  ENDINGS,
  expectedStatuses,
  isIsolated,
  maxRoundsOf,
} from './expected-endings.js';
import { Clock, createReplayer, createSteps, describePath, eventsIn, timeUntil } from './replay.js';

const HOUR = 3_600_000;
const DELAYS = { requestExpiry: 500, idleLimit: 700, deadline: 1 };

/** Ports that keep track of what a real task would hold, and note each rule that is broken. */
function createWorld() {
  const steps = createSteps();
  const world = {
    statuses: ['queued'] as TaskStatus[],
    errorCode: undefined as string | undefined,
    launches: 0,
    checks: 0,
    /** Those that were held, and have been neither delivered nor reported lost. */
    heldMessages: 0,
    /** `doomed`: the guard has been told to end it, and holds the lease until it has. */
    agent: 'none' as 'none' | 'alive' | 'doomed' | 'gone',
    copy: 'none' as 'none' | 'unfinished' | 'entered' | 'left',
    hasLease: true,
    isSettled: false,
    shown: undefined as string | undefined,
    unanswered: new Map<string, string>(),
    broken: [] as string[],
    report: undefined as Parameters<TaskPorts['launchProvider']>[0] | undefined,
  };
  const require = (holds: boolean, rule: string) => holds || world.broken.push(rule);
  const become = (status: TaskStatus) => {
    assertTransition(world.statuses.at(-1), status);
    world.statuses.push(status);
  };
  const closeRequest = (id: string) => {
    require(world.shown === id, 'only the shown request is closed');
    world.shown = undefined;
    world.unanswered.delete(id);
    become('running');
  };

  const ports: TaskPorts = {
    recordStatus: become,
    recordOutcome(outcome) {
      if (outcome.status === 'succeeded' || outcome.status === 'failed') {
        require(world.agent === 'gone' &&
          !world.hasLease, 'succeeded and failed mean a free workdir');
      }
      become(outcome.status);
      world.errorCode = 'code' in outcome ? outcome.code : undefined;
      world.shown = undefined;
    },
    recordSettled: () => void (world.isSettled = true),
    snapshot(moment, signal) {
      require(world.hasLease && world.agent !== 'alive', 'snapshots are of a still workdir');
      return steps.begin(moment === 'before' ? 'snapshotBefore' : 'snapshotAfter', signal);
    },
    async enterCopy() {
      require(world.hasLease && world.copy === 'none', 'the copy is entered once, under its lease');
      world.copy = 'unfinished';
      await steps.begin('enterCopy');
      world.copy = 'entered';
    },
    async leaveCopy() {
      if (world.copy === 'none' || world.copy === 'left') return;
      require(world.hasLease &&
        ['doomed', 'gone'].includes(world.agent), 'nothing runs in a copy that is left');
      world.copy = 'left';
      await steps.begin('leaveCopy');
    },
    launchProvider(report) {
      require(world.copy !== 'unfinished', 'no agent starts in an unfinished copy');
      require(world.hasLease &&
        ['none', 'gone'].includes(world.agent), 'the agent starts alone, under the lease');
      require(world.launches === world.checks, 'the agent starts again only after a check');
      Object.assign(world, { agent: 'alive', launches: world.launches + 1, report });
    },
    steerProvider: async () =>
      void require(world.agent === 'alive', 'only a live agent is steered'),
    deliverHeld: (texts) => void (world.heldMessages -= texts.length),
    compareFiles(signal) {
      require(world.hasLease && world.agent === 'gone', 'only still files are compared');
      return steps.begin('compareFiles', signal);
    },
    startCheck(report) {
      require(world.hasLease && world.agent === 'gone', 'the check runs alone, under the lease');
      Object.assign(world, { agent: 'alive', checks: world.checks + 1, report });
    },
    detachProvider: () => world.unanswered.clear(),
    closeProvider: () => steps.begin('closeProvider'),
    async endProcesses() {
      world.agent = 'doomed';
      const isProven = await steps.begin('endProcesses');
      if (isProven) world.agent = 'gone';
      return isProven;
    },
    releaseLease() {
      require(world.agent !== 'alive', 'the lease is not given up while the agent may go on');
      world.hasLease = false;
    },
    adviseRequest: (_, signal) => steps.begin('advise', signal),
    showRequest(id) {
      require(world.shown === undefined, 'one request is pending at a time');
      world.shown = id;
      become(
        world.unanswered.get(id) === 'approval' ? 'waiting_for_approval' : 'waiting_for_question',
      );
    },
    resolveRequest: closeRequest,
    withdrawRequest: closeRequest,
    expireRequest: (id) => void require(world.shown === id, 'only the shown request expires'),
  };

  function deliver(event, send) {
    if (event.type === 'provider.asked') world.unanswered.set(event.request.id, event.request.kind);
    if (event.type === 'provider.withdrew') world.unanswered.delete(event.requestId);
    if (event.type.startsWith('check.')) world.agent = 'gone';
    if (/^(provider|check)\./.test(event.type)) world.report!(event);
    else
      send({ ...event, reply: (delivery) => (world.heldMessages += Number(delivery === 'held')) });
  }

  return { world, ports, steps, deliver };
}

async function walk(
  replayer: ReturnType<typeof createReplayer>,
  path: Path,
  machine = taskMachine,
) {
  const { world, ports, steps, deliver } = createWorld();
  // The graph knows no time, so the deadline is put just where the path meets it.
  const timeoutMs = (timeUntil(path, 'deadline', DELAYS) ?? HOUR) + DELAYS.deadline;
  const input = {
    ports,
    needsCopy: isIsolated(path),
    maxRounds: maxRoundsOf(path),
    timeoutMs,
    requestTimeoutMs: DELAYS.requestExpiry,
    idleTimeoutMs: DELAYS.idleLimit,
  };
  await replayer.replay(path, { machine, input, delays: DELAYS, settle: steps.settle, deliver });

  expect(
    {
      brokenRules: world.broken,
      ending: describeStatus(world.statuses.at(-1), world.errorCode),
      terminalStatuses: world.statuses.filter(isTerminal).length,
      agentIsEnded: ['doomed', 'gone'].includes(world.agent),
      copy: world.copy,
      hasLease: world.hasLease,
      isSettled: world.isSettled,
      requests: [world.shown, ...world.unanswered.keys()],
      heldMessages: world.heldMessages,
      runningSteps: steps.unaborted(),
    },
    describePath(path),
  ).toEqual({
    brokenRules: [],
    ending: expectedStatuses(path).at(-1),
    terminalStatuses: 1,
    agentIsEnded: true,
    copy: isIsolated(path) ? 'left' : 'none',
    hasLease: false,
    isSettled: true,
    requests: [undefined],
    heldMessages: 0,
    runningSteps: [],
  });
}

const WHILE_WORKING = [
  'cancel',
  'message',
  'provider.asked',
  'provider.completed',
  'provider.failed',
];

const paths = generatePaths(MODELS.task);

test('every path ends as it should and cleans up after itself, and together they take every transition', async () => {
  const replayer = createReplayer(MODELS.task);
  for (const path of paths) await walk(replayer, path);
  expect(replayer.untaken()).toEqual([]);
  expect(new Set(paths.map((path) => expectedStatuses(path).at(-1)))).toEqual(new Set(ENDINGS));
});

test.for([
  ['live.starting.snapshotting', ['cancel']],
  ['live.starting.entering', ['cancel']],
  ['live.starting.launching', ['cancel', 'provider.failed']],
  ['live.checking.running', ['cancel', 'message', 'check.passed', 'check.failed']],
  ['live.checking.resuming', ['cancel', 'provider.failed']],
  ['live.working.running', WHILE_WORKING],
  ['live.working.advising', WHILE_WORKING],
  ['live.working.waiting.approval', [...WHILE_WORKING, 'answer']],
  ['live.working.waiting.question', [...WHILE_WORKING, 'answer']],
] as const)('%s drops nothing that can happen in it', ([state, events]) => {
  expect(eventsIn(paths, state)).toEqual(expect.arrayContaining([...events]));
});

test('the paths catch a task that keeps its lease', async () => {
  const leaky = taskMachine.provide({
    actions: { settle: ({ context }) => context.ports.recordSettled() },
  });
  await expect(walk(createReplayer(MODELS.task), paths[0]!, leaky)).rejects.toMatchObject({
    actual: { hasLease: true },
  });
});

/** A running task, for the races between timers that the graph cannot see. */
async function startTask(times: {
  timeoutMs: number;
  requestTimeoutMs?: number;
  idleTimeoutMs?: number;
}) {
  const { world, ports, steps, deliver } = createWorld();
  const clock = new Clock();
  const input = { ports, requestTimeoutMs: HOUR, idleTimeoutMs: undefined, ...times };
  const actor = createActor(taskMachine, { input, clock }).start();
  steps.settle('snapshotBefore', { type: 'xstate.done' });
  await setImmediate();
  const send = (event) => deliver(event, actor.send);
  send({ type: 'provider.started' });
  return { world, clock, actor, send };
}

const QUESTION = { type: 'provider.asked', request: { id: 'q', kind: 'question' } };

test('the deadline ends a task whose request has not yet expired', async () => {
  const { world, clock, send } = await startTask({ timeoutMs: 1000, requestTimeoutMs: 800 });
  clock.increment(500);
  send(QUESTION);
  clock.increment(500);
  expect(world.errorCode).toBe('AGENT_TASK_TIMED_OUT');
});

test('activity restarts the idle limit, and a pending request pauses it', async () => {
  const { clock, actor, send } = await startTask({ timeoutMs: HOUR, idleTimeoutMs: 100 });
  clock.increment(99);
  send({ type: 'provider.active' });
  clock.increment(99);
  send(QUESTION);
  clock.increment(10_000);
  send({ type: 'answer', requestId: 'q', resolution: { answers: [] } });
  clock.increment(99);
  expect(actor.getSnapshot().matches('live')).toBe(true);
  clock.increment(1);
  expect(actor.getSnapshot().context.heldOutcome).toMatchObject({
    code: 'AGENT_PROVIDER_DISCONNECTED',
  });
});

test('a queued request gets its full time from when it is shown', async () => {
  const { world, clock, send } = await startTask({ timeoutMs: HOUR, requestTimeoutMs: 100 });
  send(QUESTION);
  send({ type: 'provider.asked', request: { id: 'next', kind: 'question' } });
  clock.increment(99);
  send({ type: 'answer', requestId: 'q', resolution: { answers: [] } });
  clock.increment(99);
  expect(world.shown).toBe('next');
  clock.increment(1);
  expect(world.errorCode).toBe('AGENT_INTERACTION_TIMED_OUT');
});

test('a deadline too far off for a real timer does not fire at once', async () => {
  const input = {
    ports: createWorld().ports,
    timeoutMs: 2 ** 40,
    requestTimeoutMs: 1,
    idleTimeoutMs: undefined,
  };
  const delays: number[] = [];
  const clock = { setTimeout: (_, delay) => delays.push(delay), clearTimeout() {} };
  createActor(taskMachine, { input, clock }).start().stop();
  expect(Math.max(...delays)).toBe(2 ** 31 - 1);
});
