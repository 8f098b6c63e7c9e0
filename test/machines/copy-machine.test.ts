import { expect, test } from 'vitest';
import { DEADLINES } from '../../machines/deadlines.js';
import { generatePaths, type Path } from '../../machines/paths/generate-paths.js';
import { MODELS } from '../../machines/paths/models.js';
import { createReplayer, createSteps, describePath, parseEvent } from './replay.js';

/** A disk and a lease, which refuse whatever would lose work. Each step ends when the path says. */
function createWorld(standing: string) {
  const steps = createSteps();
  const broken: string[] = [];
  const require = (holds: boolean, promise: string) => holds || broken.push(promise);
  const world = {
    stored: standing,
    isLeased: false,
    isWriting: false,
    isFoundIdle: false,
    isExpired: false,
    /** How many answers each order has had. */
    answers: [] as string[][],
  };
  const write = async (name: string, signal: AbortSignal) => {
    require(!world.isWriting, 'one step writes at a time');
    world.isWriting = true;
    await steps.begin(name, signal).finally(() => (world.isWriting = false));
  };
  const ports = {
    takeLease: () => void (world.isLeased = true),
    releaseLease: () => void (world.isLeased = false),
    fill(signal) {
      require(world.stored === 'planned', 'only a new copy is filled');
      return write('fill', signal);
    },
    async restore(signal) {
      require(world.stored === 'discarded', 'only a discarded copy is restored');
      await write('restore', signal);
      world.stored = 'ready';
    },
    waitForWrites: () => steps.begin('waitForWrites').then(() => (world.isWriting = false)),
    record(state) {
      world.stored = state;
      return state === 'discarded' ? steps.begin('discard') : undefined;
    },
    pack(signal) {
      require(world.isLeased && world.stored === 'discarded', 'only a discarded copy is packed');
      return write('pack', signal);
    },
    holdsWork: (signal) =>
      steps.begin('holdsWork', signal).then((holds) => ((world.isFoundIdle = !holds), holds)),
    remove() {
      const mayGo = { ready: world.isFoundIdle, discarded: world.isExpired }[world.stored] ?? true;
      require(mayGo, 'no work is removed, unless it was discarded a retention time ago');
      require(!world.isWriting, 'nothing writes in a copy that is removed');
      return steps.begin('remove');
    },
  };

  function orderFor({ type, order }) {
    const answers: string[] = [];
    world.answers.push(answers);
    world.isExpired ||= type === 'expire';
    const mayUse = () => world.stored === 'ready' || order.takesDiscarded;
    return {
      ...order,
      run(signal) {
        if (type === 'enter') return write('setUp', signal);
        require(world.isLeased && mayUse(), 'an apply reads a copy that is leased and whole');
        return steps.begin('apply', signal);
      },
      answer({ status }) {
        answers.push(status);
        if (status !== 'done') return;
        if (type === 'enter') require(world.stored === 'ready', 'a task enters only a whole copy');
        if (type === 'discard') require(world.stored !== 'ready', 'a discard is stored first');
      },
    };
  }
  return { world, ports, steps, broken, orderFor };
}

const standingOf = (path: Path) => (path[0]!.summary as { standing: string }).standing;

test('on every path no work is lost, each order is answered once, and together they take every transition', async () => {
  const replayer = createReplayer(MODELS.copy);
  for (const path of generatePaths(MODELS.copy)) {
    const { world, ports, steps, broken, orderFor } = createWorld(standingOf(path));
    await replayer.replay(path, {
      input: { ports, standing: standingOf(path) },
      delays: { removalPause: DEADLINES.retryDelay },
      settle: steps.settle,
      deliver: (event, send) => send(event.order ? { ...event, order: orderFor(event) } : event),
    });

    const orders = path.filter(({ event }) => event.order);
    expect(
      { broken, answers: world.answers.map(({ length }) => length) },
      describePath(path),
    ).toEqual({
      broken: [],
      answers: orders.map(() => 1),
    });
    expect([world.isLeased, steps.unaborted()], describePath(path)).toEqual([false, []]);
    if (orders.length > 1 && standingOf(path) !== 'planned') {
      expect(world.answers[1], describePath(path)).toEqual(['busy']);
    }
    const isSetUp = path.some(
      ({ event }) => parseEvent(event).name === 'setUp' && !/error/.test(event.type),
    );
    if (standingOf(path) === 'planned') expect(world.stored === 'ready').toBe(isSetUp);
  }
  expect(replayer.untaken()).toEqual([]);
});
