import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { METHODS } from '../../contract/methods.js';
import { generatePaths, type Path } from '../../machines/paths/generate-paths.js';
import { MODELS } from '../../machines/paths/models.js';
import { supervisorMachine } from '../../machines/supervisor/supervisor-machine.js';
import { createReplayer, describePath } from './replay.js';

const KINDS = ['task', 'copy', 'discovery', 'undo', 'probe', 'recovery'];

/** The children have paths of their own. Here they are puppets, which end or throw when told to. */
function createWorld(path: Path) {
  const world = {
    puppets: new Map(),
    /** What children hold. A puppet that ends frees its own; one that throws frees nothing. */
    held: new Set<string>(),
    /** What has been queued or started, and has not been reported gone. */
    live: new Set<string>(inputOf(path).queue.map(({ id }) => id)),
    /** The puppets that are running and have not been told to stop. */
    untold: new Set<object>(),
    starts: [] as string[],
    /** What became of each request and each wish to start a child, in the order of asking. */
    replies: [] as string[][],
    crashes: 0,
    /** The tasks that have not left the queue, as their callers would know them. */
    queue: [...inputOf(path).queue],
    turns: [] as string[][],
  };
  const resourcesOf = (id: string) => [`process of ${id}`, `lease of ${id}`];
  const puppet = (kind: string) =>
    createMachine({
      context: ({ input }) => input as { id: string },
      initial: 'running',
      entry({ self, context }) {
        world.puppets.set(self.id, self);
        world.untold.add(self);
        world.live.add(context.id);
        for (const resource of resourcesOf(context.id)) world.held.add(resource);
        world.starts.push(kind);
        world.queue = world.queue.filter(({ id }) => id !== context.id);
      },
      states: {
        running: {
          on: {
            shutdown: { actions: ({ self }) => world.untold.delete(self) },
            done: {
              target: 'done',
              actions({ context }) {
                for (const resource of resourcesOf(context.id)) world.held.delete(resource);
              },
            },
            error: {
              actions() {
                throw new Error('an action threw');
              },
            },
          },
        },
        done: { type: 'final' },
      },
    });
  const job = (id: string) => ({
    id,
    input: { id },
    recovery: {
      id,
      endProcesses: async () => world.held.delete(`process of ${id}`),
      releaseLease: () => world.held.delete(`lease of ${id}`),
      record() {
        throw new Error('the disk is full');
      },
    },
  });

  const actors = Object.fromEntries(KINDS.map((kind) => [kind, puppet(kind)]));
  let isShutDown = false;
  const stage = {
    machine: supervisorMachine.provide({ actors: actors as never }),
    input: {
      ...inputOf(path),
      unsettled: inputOf(path).unsettled.map(({ id }) => job(id)),
      ports: {
        handle: (request) => request.reply(),
        giveTurns: (ids) => world.turns.push(ids),
        tidy() {},
        childCrashed: () => (world.crashes += 1),
        childGone: (id) => world.live.delete(id),
      },
    },
    settle(actorId: string, { type }) {
      const child = world.puppets.get(actorId);
      expect(isShutDown && world.untold.has(child), 'every child hears of a shutdown').toBe(false);
      world.untold.delete(child);
      child.send({ type: type.split('.')[1] });
    },
    deliver(event, send) {
      isShutDown ||= event.type === 'shutdown';
      if (event.type === 'queue.remove')
        world.queue = world.queue.filter(({ id }) => id !== event.id);
      if (!isAsking(event)) return send(event);
      const replies: string[] = [];
      const startsBefore = world.starts.length;
      world.replies.push(replies);
      send({
        ...event,
        ...(event.job && { job: job(event.job.id) }),
        reply: () => replies.push('handled'),
        refuse: (refusal) => replies.push(refusal),
      });
      if (world.starts.length > startsBefore) replies.push('started');
      if (event.type !== 'queue.add' || replies.length > 0) return;
      world.queue.push(event.task);
      world.live.add(event.task.id);
    },
    afterStep({ event, state }, { context }, timers: number) {
      expect(context.queue, 'the queue loses and keeps no task of its own accord').toEqual(
        world.queue,
      );
      expect(
        new Set([...context.children, ...context.queue].map(({ id }) => id)),
        'whatever leaves is reported gone, and nothing else is',
      ).toEqual(world.live);
      const due = world.queue
        .filter(({ follows }) => !follows.some((id) => world.live.has(id)))
        .map(({ id }) => id);
      const turns = world.turns.splice(0);
      const mayHelp =
        /^queue\.|^xstate\.(init|done)/.test(event.type) && !world.replies.at(-1)?.length;
      if (state !== 'serving' || due.length === 0)
        return expect(turns, 'no turn comes early').toEqual([]);
      if (mayHelp || turns.length > 0) expect(turns, 'turns come once, in order').toEqual([due]);
      expect(timers, 'a task that is due is sure of another turn').toBe(1);
    },
  };
  return { world, stage };
}

const isAsking = ({ type }) => /^request\.|\.(start|admit|add)$/.test(type);
const inputOf = (path: Path) =>
  'queue' in (path[0]!.summary as object)
    ? MODELS.supervisor.otherInputs![0]
    : MODELS.supervisor.input;
const childrenAt = (step: Path[number]) => (step.summary as { children: string[] }).children;
const paths = generatePaths(MODELS.supervisor);

/** What each asker on a path must hear. The model has room for one task and one discovery. */
function expectedReplies(path: Path) {
  return path.flatMap(({ event }, index) => {
    if (!isAsking(event)) return [];
    // A request that is held is routed by the state that follows recovery.
    const { state } = path.slice(index - 1).find((step) => step.state !== 'recovering')!;
    const isOpen = state === 'serving';
    if (event.type.startsWith('request.')) {
      const startsWork =
        /task\.submit|command\.run|git\.hooks|runtime\.models|change\.undo|task\.(?:undo|apply|discard)/.test(
          event.type,
        );
      return [[isOpen || !startsWork || event.params.idempotency_key ? 'handled' : 'closed']];
    }
    if (!isOpen) return [['closed']];
    if (event.type === 'queue.add') {
      const { queue = [] } = path[index - 1]!.summary as { queue?: string[] };
      return [queue.length < inputOf(path).maxQueued ? [] : ['atLimit']];
    }
    const [kind, wish] = event.type.split('.');
    const hasOne = childrenAt(path[index - 1]!).some((child) => child.startsWith(`${kind} `));
    if (hasOne && ['task', 'discovery'].includes(kind!)) return [['atLimit']];
    return [wish === 'start' ? ['started'] : []];
  });
}

test('every path routes or refuses each request, serves the queue and frees each child, and together they take every transition', async () => {
  const replayer = createReplayer(MODELS.supervisor);
  for (const path of paths) {
    const { world, stage } = createWorld(path);
    await replayer.replay(path, stage);

    const wasCutShort = path.at(-1)!.event.type.includes('drainLimit');
    expect(
      {
        held: [...world.held],
        live: wasCutShort ? [] : [...world.live],
        untold: world.untold.size,
        replies: world.replies,
        crashes: world.crashes,
        jobsStarted: world.starts.filter((kind) => kind !== 'recovery').length,
      },
      describePath(path),
    ).toEqual({
      held: [],
      live: wasCutShort ? [] : world.queue.map(({ id }) => id),
      untold: 0,
      replies: expectedReplies(path),
      crashes: path.filter(({ event }) => event.type.startsWith('xstate.error')).length,
      // No child is ever started again.
      jobsStarted: world.replies.flat().filter((reply) => reply === 'started').length,
    });
  }
  expect(replayer.untaken()).toEqual([]);
});

test.each(['serving', 'draining'])('every method is routed or refused while %s', (state) => {
  const heard = paths.flatMap((path) =>
    path.filter((_, index) => path[index - 1]?.state === state).map(({ event }) => event.type),
  );
  expect(Object.keys(METHODS).filter((method) => !heard.includes(`request.${method}`))).toEqual([]);
});

test('a child takes the actor id of one that has gone, so that the types of events stay few', () => {
  const children = paths.flat().flatMap(childrenAt);
  expect(new Set(children.map((child) => child.split(' ')[1]))).toEqual(
    new Set(['child1', 'child2']),
  );
  expect(children).toContain('task child1');
});

test("a child's crash replaces that child with a recovery actor, and leaves the others alone", () => {
  const before = ['discovery child2', 'task child1'];
  const afterCrash = paths.flatMap((path) =>
    path.filter(
      (step, index) =>
        step.event.type === 'xstate.error.actor.child1' &&
        childrenAt(path[index - 1]!).join() === before.join(),
    ),
  );
  expect(new Set(afterCrash.map((step) => childrenAt(step).join()))).toEqual(
    new Set(['discovery child2,recovery child1']),
  );
});
