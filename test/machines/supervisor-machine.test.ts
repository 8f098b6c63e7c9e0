import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { generatePaths, type Path } from '../../machines/paths/generate-paths.js';
import { MODELS } from '../../machines/paths/models.js';
import { supervisorMachine } from '../../machines/supervisor/supervisor-machine.js';
import { createReplayer, describePath } from './replay.js';

/** The children have paths of their own. Here they are puppets, which end or throw when told to. */
function createWorld() {
  const world = {
    puppets: new Map(),
    /** Children that were started, and whose process and lease nobody has yet taken care of. */
    holding: new Set<string>(),
    toldToStop: new Set<string>(),
    starts: [] as string[],
    unansweredCalls: 0,
    crashes: 0,
  };
  const puppet = (kind: string) =>
    createMachine({
      context: ({ input }) => input as { id: string },
      initial: 'running',
      entry({ self, context }) {
        world.puppets.set(self.id, self);
        world.holding.add(context.id);
        world.starts.push(kind);
      },
      states: {
        running: {
          on: {
            shutdown: { actions: ({ self }) => world.toldToStop.add(self.id) },
            // A recovery actor is the last resort: nobody is left to clean up after it.
            done: { target: 'done', actions: ({ context }) => world.holding.delete(context.id) },
            error: {
              actions({ context }) {
                if (kind === 'recovery') world.holding.delete(context.id);
                throw new Error('an action threw');
              },
            },
          },
        },
        done: { type: 'final' },
      },
    });
  const holding = (id: string) => ({
    id,
    input: { id },
    recovery: { id, endProcesses: async () => {}, releaseLease: () => world.holding.delete(id) },
  });

  const actors = {
    task: puppet('task'),
    discovery: puppet('discovery'),
    recovery: puppet('recovery'),
  };
  const stage = {
    machine: supervisorMachine.provide({ actors: actors as never }),
    input: {
      ...(MODELS.supervisor.input as object),
      unsettled: [holding('unsettled')],
      ports: { childCrashed: () => (world.crashes += 1), childGone() {} },
    },
    settle: (seat: string, { type }) => world.puppets.get(seat).send({ type: type.split('.')[1] }),
    deliver(event, send) {
      if (event.type !== 'call') return send({ ...event, job: event.job && holding(event.job.id) });
      world.unansweredCalls += 1;
      send({ ...event, proceed: () => (world.unansweredCalls -= 1) });
    },
  };
  return { world, stage };
}

const childrenAt = (step: Path[number]) => (step.summary as { children: string[] }).children;
const paths = generatePaths(MODELS.supervisor);

test('every path answers each call and frees each child, and together they take every transition', async () => {
  const replayer = createReplayer(MODELS.supervisor);
  for (const path of paths) {
    const { world, stage } = createWorld();
    await replayer.replay(path, stage);

    const count = (prefix: string) =>
      path.filter(({ event }) => event.type.startsWith(prefix)).length;
    const startsOf = (kind: string) => world.starts.filter((started) => started === kind).length;
    const atShutdown = childrenAt(path.find(({ event }) => event.type === 'shutdown')!);
    expect(
      {
        holding: [...world.holding],
        unansweredCalls: world.unansweredCalls,
        crashes: world.crashes,
        toldToStop: [...world.toldToStop].sort(),
        wasRestarted: ['task', 'discovery'].some((kind) => startsOf(kind) > count(`${kind}.start`)),
      },
      describePath(path),
    ).toEqual({
      holding: [],
      unansweredCalls: 0,
      crashes: count('xstate.error'),
      toldToStop: atShutdown.map((child) => child.split(' ')[1]).sort(),
      wasRestarted: false,
    });
  }
  expect(replayer.untaken()).toEqual([]);
  expect(replayer.declared).toHaveLength(14);
});

test('no state has more tasks or discoveries than its limit', () => {
  const most = (kind: string) =>
    Math.max(
      ...paths.flat().map((step) => childrenAt(step).filter((c) => c.startsWith(kind)).length),
    );
  expect([most('task '), most('discovery ')]).toEqual([1, 1]);
});

test('a child takes the seat of one that has gone, so that the types of events stay few', () => {
  const children = paths.flat().flatMap(childrenAt);
  expect(new Set(children.map((child) => child.split(' ')[1]))).toEqual(
    new Set(['seat1', 'seat2']),
  );
  expect(children).toContain('task seat1');
});

test("a child's crash replaces that child with a recovery actor, and leaves the others alone", () => {
  const before = ['discovery seat2', 'task seat1'];
  const afterCrash = paths.flatMap((path) =>
    path.filter(
      (step, index) =>
        step.event.type === 'xstate.error.actor.seat1' &&
        childrenAt(path[index - 1]!).join() === before.join(),
    ),
  );
  expect(new Set(afterCrash.map((step) => childrenAt(step).join()))).toEqual(
    new Set(['discovery seat2,recovery seat1']),
  );
});
