import { expect, test } from 'vitest';
import { createTakeoverPorts } from '../../actors/takeover/takeover-ports.js';
import { generatePaths, type Path } from '../../machines/paths/generate-paths.js';
import { MODELS } from '../../machines/paths/models.js';
import { createReplayer, createSteps, describePath } from './replay.js';

const MAX_ATTEMPTS = 2;
const paths = generatePaths(MODELS.takeover);

/** What each event must lead to, worked out from the events alone and not from the machine. */
function expectationsOf(path: Path) {
  const states: string[] = [];
  const reported: string[] = [];
  let attempts = 0;
  let stopFailure: string | undefined;
  const attempt = (number: number) => {
    attempts = number;
    return 'attaching.claiming';
  };
  const fail = (reason: string) => {
    reported.push(reason);
    return 'detached';
  };
  const stop = (reason?: string) => {
    stopFailure = reason;
    return 'stopped';
  };
  const rules: [RegExp, (event) => string][] = [
    [/init|owner\.gone|call\.waiting/, () => attempt(1)],
    [/call\.unsent/, ({ bridge }) => (bridge === 'earlier Bridge' ? 'joined' : attempt(1))],
    [/done\.actor\.host/, ({ output }) => (output ? 'hosting' : 'attaching.joining')],
    [/done\.actor\.join/, ({ output }) => (output ? 'joined' : 'attaching.pausing')],
    [/error\.actor\.(host|join)/, () => fail('threw')],
    [/attachLimit/, () => fail('timedOut')],
    [/attachDelay/, () => (attempts < MAX_ATTEMPTS ? attempt(attempts + 1) : fail('ownerSilent'))],
    [/shutdown/, () => 'stopping'],
    [/done\.actor\.awaitRelease/, () => stop()],
    [/error\.actor\.awaitRelease/, () => stop('threw')],
    [/releaseLimit/, () => stop('timedOut')],
  ];
  for (const { event } of path) {
    const [, rule] = rules.find(([pattern]) => pattern.test(event.type))!;
    states.push(rule(event));
  }
  return { states, reported, stopFailure };
}

test('every path ends as its events require, holds one Bridge at a time and releases it', async () => {
  const replayer = createReplayer(MODELS.takeover);
  for (const path of paths) {
    const steps = createSteps();
    const reported: string[] = [];
    const overlaps: string[] = [];
    // An attempt counts as held from its start, since it may succeed after the machine has left.
    let isHeld = false;
    const attach = (name: string) => () => {
      if (isHeld) overlaps.push(name);
      isHeld = true;
      return steps.begin(name);
    };
    const ports = {
      host: attach('host'),
      join: attach('join'),
      release: () => (isHeld = false),
      awaitRelease: () => steps.begin('awaitRelease'),
      reportFailure: ({ reason }) => reported.push(reason),
    };
    await replayer.replay(path, {
      input: { ports, maxAttempts: MAX_ATTEMPTS },
      settle(name, event) {
        if (name !== 'awaitRelease' && !event.output) isHeld = false;
        steps.settle(name, event);
      },
    });

    const states = path.map(({ state }) => state);
    const stopFailure = (path.at(-1)!.summary as { failure?: string }).failure;
    expect({ states, reported, stopFailure, overlaps, isHeld }, describePath(path)).toEqual({
      ...expectationsOf(path),
      overlaps: [],
      isHeld: false,
    });
  }
  expect(replayer.untaken()).toEqual([]);
});

test('calls have a Bridge while it is hosted or joined, and never one that was lost', () => {
  for (const { state, summary } of paths.flat().filter(({ state }) => !state.startsWith('stop'))) {
    const bridge = { hosting: 'own Bridge', joined: "owner's Bridge" }[state];
    expect(summary, state).toMatchObject({ bridge });
  }
});

test('a Bridge that starts after its release is stopped once, and shutdown waits for that', async () => {
  const steps = createSteps();
  const events: string[] = [];
  const ports = createTakeoverPorts({
    host: () => steps.begin('host'),
    join: async () => undefined,
    reportFailure() {},
  });
  void ports.host();
  ports.release();
  ports.release();
  const released = ports.awaitRelease().then(() => events.push('released'));

  const output = { stop: async () => events.push('stopped') };
  steps.settle('host', { type: 'xstate.done', output });
  await released;
  expect(events).toEqual(['stopped', 'released']);
});
