// Faults that no single machine can have: a handler that forgets a lease, a check or an order.
// Random moves run on the real Bridge with real copies. Slow steps stay open until a later move
// ends them, and the invariants are checked wherever one actor begins to use a folder.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { ServerFsError } from '../../contract/errors.js';
import * as applying from '../../copies/apply/plan-apply.js';
import * as packing from '../../copies/pack.js';
import * as undoing from '../../history/undo/undo.js';
import { copyFolder } from '../../leases/copy-workspace.js';
import { findWriter } from '../../leases/folder-lock.js';
import { acquireLease } from '../../leases/lease.js';
import { openCopies } from '../copies/fixture.js';
import { submission } from '../support/puppet-bridge.js';
import { createPuppetRuntime } from '../support/puppet-runtime.js';
import { scratch } from '../support/scratch.js';

const { planApply } = applying;
const { planUndo } = undoing;
const { packCopy } = packing;

const MOVES = {
  isolate: 2,
  inPlace: 2,
  goOn: 4,
  goOnAndDiscard: 3,
  review: 3,
  carryOn: 3,
  finish: 9,
  cancel: 1,
  apply: 4,
  applyByForce: 1,
  discard: 4,
  undo: 3,
  openAsFileTool: 2,
  endSlowStep: 9,
};
const move = fc.record({
  name: fc.oneof(
    ...Object.entries(MOVES).map(([name, weight]) => ({ weight, arbitrary: fc.constant(name) })),
  ),
  pick: fc.nat(5),
  /** Whether the Bridge gets to catch up before the next move. */
  pause: fc.nat(4).map(Boolean),
});

afterEach(() => void vi.restoreAllMocks());

test('any interleaving of tasks, applies and discards keeps the invariants between actors', async () => {
  const outcomes = new Set<string>();
  const moves = fc.array(move, { minLength: 50, maxLength: 70 });
  const property = fc.asyncProperty(moves, async (list) => {
    const world = createWorld(outcomes);
    for (const { name, pick, pause } of [{ name: 'isolate', pick: 0, pause: true }, ...list]) {
      world.moves[name](pick);
      if (pause) await world.catchUp();
      if (world.broken.length > 0) break;
    }
    await world.finishAndCheck();
    expect(world.broken).toEqual([]);
  });
  await fc.assert(property, { seed: 26, numRuns: 40, endOnFailure: true });

  // The run must have met these races, or it has shown little.
  expect([...outcomes]).toEqual(
    expect.arrayContaining([
      'task.apply',
      'task.apply WORKDIR_BUSY',
      'task.apply COPY_DISCARDED',
      'task.discard',
      'task.discard AGENT_TASK_NOT_FINISHED',
      'task.submit COPY_DISCARDED',
      'task.submit WORKDIR_BUSY',
      'a discard overtook a continuation',
      'task.undo',
    ]),
  );
}, 600_000);

function createWorld(outcomes: Set<string>) {
  const broken: string[] = [];
  const require = (holds: unknown, invariant: string) => holds || broken.push(invariant);
  /** Who is at work in each folder, by the copy's id or `app`. */
  const users = new Map<string, string>();
  const slowSteps: (() => void)[] = [];
  let isEnding = false;
  const slowStep = async () => isEnding || new Promise<void>((end) => slowSteps.push(end));
  const agents: { id: string; end: () => void }[] = [];
  /** The files that agents wrote, by copy. */
  const written = new Map<string, string[]>();
  const discarded = new Set<string>();
  const accepted: string[] = [];
  const calls = new Set<Promise<unknown>>();

  const { runtime } = createPuppetRuntime();
  const opened = openCopies(
    { a: '' },
    {
      limits: { max_active_tasks: 3 },
      runtime: {
        // A submission waits here, between its first look at the copy and its start.
        probe: async () => (await slowStep(), { available: true, version: '1' }),
        startSession: (task, host) => startAgent(task, host),
      },
    },
  );
  const { bridge, store, settings, app, log } = opened;
  const isLeased = (place: string) =>
    Boolean(
      findWriter(place === 'app' ? settings.workdirs[0]! : copyFolder(settings.stateDir, place))
        .rival,
    );

  function use(place: string, who: string) {
    require(!users.has(place), `one user at a time: ${who} met ${users.get(place)}`);
    require(isLeased(place), `whoever uses a folder holds its lease: ${who}`);
    users.set(place, who);
    return () => void users.delete(place);
  }

  function startAgent(task, host) {
    const listed = [...store.tasks.list({})].find(({ title }) => title === task.prompt)!;
    const row = store.tasks.get(listed.task_id);
    const place = row.copy_id ?? 'app';
    const leave = use(place, task.profile);
    const files = written.get(place) ?? [];
    if (row.copy_id) {
      require(store.copies.get(place).state ===
        'ready', 'a task runs only in a copy that is ready');
      require(files.every((name) =>
        existsSync(join(task.cwdOnHost, name)),
      ), 'a task finds all the earlier work');
      require(!discarded.has(place), 'only in_copy_of brings back a discarded copy');
    }
    if (task.profile !== 'review') {
      writeFileSync(join(task.cwdOnHost, row.task_id), '');
      written.set(place, [...files, row.task_id]);
    }
    const session = runtime.startSession(task, host);
    queueMicrotask(() => host.started({ sessionId: 'session' }));
    const result = new Promise<string>((end) =>
      agents.push({ id: row.task_id, end: () => end('Done.') }),
    );
    return { ...session, result, close: async () => leave() };
  }

  vi.spyOn(applying, 'planApply').mockImplementation(async (services, request, signal) => {
    const { copy, params } = request;
    require(params.force || copy.state === 'ready', 'only force applies a discarded copy');
    const leaves = [use(copy.copy_id, 'an apply'), use('app', 'an apply')];
    await slowStep();
    return planApply(services, request, signal).finally(() => leaves.forEach((leave) => leave()));
  });
  vi.spyOn(undoing, 'planUndo').mockImplementation((...args) =>
    planUndo(...args).finally(use('app', 'an undo')),
  );
  vi.spyOn(packing, 'packCopy').mockImplementation(async (services, copy, signal) => {
    const leave = use(copy.copy_id, 'a discard');
    await slowStep();
    await packCopy(services, copy, signal).finally(leave);
  });

  const ownerOf = (id: string) => store.tasks.get(id).copy_id!;
  function call(method, params, onReply = (_reply) => {}) {
    const calling = bridge.call(method, params).then(
      (reply) => (outcomes.add(method), onReply(reply)),
      (error) => {
        outcomes.add(`${method} ${error.code}`);
        const isRefusal = error instanceof ServerFsError && error.code !== 'BRIDGE_PROTOCOL_ERROR';
        require(isRefusal, `a call ends in a reply or a refusal: ${error.cause ?? error}`);
        return error.code;
      },
    );
    calls.add(calling);
    return calling.finally(() => calls.delete(calling));
  }
  let submissions = 0;
  const submit = (more) =>
    call('task.submit', submission({ prompt: `job ${++submissions}`, ...more }), ({ task_id }) => {
      accepted.push(task_id);
      if (more.in_copy_of) discarded.delete(ownerOf(task_id));
    });
  const among = <T>(items: T[], pick: number) => items.at(-1 - (pick % Math.min(items.length, 3)));
  const withIsolated = (act: (id: string) => unknown) => (pick: number) => {
    const id = among(accepted.filter(ownerOf), pick);
    if (id) act(id);
  };
  const take = <T>(items: T[], pick: number) => items.splice(pick % items.length, 1)[0];

  const moves = {
    isolate: () => submit({ isolated: true }),
    inPlace: () => submit({}),
    goOn: withIsolated((id) => {
      const wasReady = store.copies.get(ownerOf(id)).state === 'ready';
      void submit({ continue_from_task_id: id }).then((code) => {
        if (wasReady && code === 'COPY_DISCARDED')
          outcomes.add('a discard overtook a continuation');
      });
    }),
    goOnAndDiscard(pick) {
      moves.goOn(pick);
      moves.discard(pick);
    },
    review: withIsolated((id) => submit({ in_copy_of: id, profile: 'review' })),
    carryOn: withIsolated((id) => submit({ in_copy_of: id })),
    finish: (pick) => take(agents, pick)?.end(),
    cancel: withIsolated((task_id) => call('task.cancel', { task_id })),
    apply: withIsolated((task_id) => call('task.apply', { task_id })),
    applyByForce: withIsolated((task_id) => call('task.apply', { task_id, force: true })),
    undo(pick) {
      const ended = accepted.filter(
        (id) => !ownerOf(id) || store.copies.get(ownerOf(id)).applies_json.length > 0,
      );
      if (ended.length > 0) void call('task.undo', { task_id: among(ended, pick) });
    },
    discard: withIsolated((task_id) =>
      call('task.discard', { task_id }, () => {
        require(store.copies.get(ownerOf(task_id)).state !==
          'ready', 'a discard is stored when it answers');
        discarded.add(ownerOf(task_id));
      }),
    ),
    openAsFileTool: withIsolated((task_id) => {
      const wasDiscarded = discarded.has(ownerOf(task_id));
      void call('task.copy', { task_id, workdir: 'app' }, () =>
        require(!wasDiscarded ||
          !discarded.has(ownerOf(task_id)), 'no file tool is let into a discarded copy'),
      );
    }),
    endSlowStep: (pick) => take(slowSteps, pick)?.(),
  };

  /** Until each actor that is left waits for an agent or a slow step. */
  async function catchUp() {
    for (;;) {
      await setImmediate();
      const { children, version } = await bridge.call('bridge.inspect', {});
      const waiting = [...users.values()];
      const isWaiting = ({ path }) => {
        const state = path.at(-1);
        if (state === 'packing') return waiting.includes('a discard') && slowSteps.length > 0;
        if (state === 'live.planning') return waiting.includes('an apply') && slowSteps.length > 0;
        return ['live.working.running', 'inUse', 'applying'].includes(state);
      };
      if (children.every((child) => !child.live || isWaiting(child))) return;
      await bridge.call('bridge.inspect', { after_version: version, wait_seconds: 1 });
    }
  }

  async function finishAndCheck() {
    isEnding = true;
    do {
      for (const end of [...slowSteps.splice(0), ...agents.splice(0).map(({ end }) => end)]) end();
      await catchUp();
    } while (calls.size + agents.length > 0);

    const stored = [...store.tasks.list({})].map(({ task_id }) => task_id);
    require(stored.length === accepted.length, 'a submission that was refused leaves no task');
    for (const [id, files] of broken.length > 0 ? [] : written) {
      require(!isLeased(id), 'every lease is free at the end');
      if (id === 'app') continue;
      const applied = await bridge.call('task.apply', { task_id: id, force: true }).catch(String);
      const isAllThere = files.every((name) => existsSync(join(app, name)));
      require(isAllThere, `all the work of a copy can be applied, discarded or not: ${JSON.stringify(applied)}`);
    }
    require(!isLeased('app'), 'every lease is free at the end');
    await bridge.stop();
    require(!log.records.some(({ level }) => level === 'ERROR'), 'no actor crashes');
    vi.restoreAllMocks();
  }

  return { moves, broken, catchUp, finishAndCheck };
}

test('requests that come during recovery are served in the order in which they came', async () => {
  const root = scratch();
  const first = openCopies({ a: '' }, {}, root);
  await first.begin({ isolated: false });
  vi.spyOn(first.store.tasks, 'setSettled').mockImplementation(() => {});
  await first.bridge.stop();
  const guardsLease = acquireLease(first.settings.stateDir, first.settings.workdirs[0]!);

  const { bridge, store } = openCopies({}, {}, root);
  const prompts = ['first', 'second', 'third'];
  const held = prompts.map((prompt) =>
    bridge.call('task.submit', submission({ prompt, workdir: 'lib', profile: 'review' })),
  );
  guardsLease.release();
  await Promise.all(held);
  const titles = [...store.tasks.list({ workdir: 'lib' })].map(({ title }) => title);
  expect(titles.reverse(), 'held requests keep their order').toEqual(prompts);
});
