import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { MODELS } from '../../../machines/paths/models.js';
import { expectedDiscovery } from '../../machines/expected-endings.js';
import { scratch } from '../../support/scratch.js';
import { distinctPaths, forEachPath, openPausedBridge } from './paused-bridge.js';

const DELAYS = { timeout: 30_000 };
const REPLIES = {
  listed: { status: 'ok' },
  failed: { status: 'unavailable', detail: expect.stringContaining('could not list') },
  timedOut: { status: 'unavailable', detail: expect.stringContaining('in time') },
  cancelled: { status: 'unavailable', detail: expect.stringContaining('cancelled') },
};

test('on every path the real discovery answers as it should, and only after ending its process', async () => {
  const root = scratch();
  await forEachPath(distinctPaths(MODELS.discovery), async (path) => {
    const spawns: ((command: never) => unknown)[] = [];
    const open = (spawn) => {
      spawns.push(spawn);
      const pause = (name: string) => () => paused.steps.begin(name);
      return { connect: pause('connect'), list: pause('list'), disconnect: pause('disconnect') };
    };
    const paused = openPausedBridge(root, {
      runtime: {
        discovery: { scope: 'runtime_catalog', source: 'codex', timeoutMs: DELAYS.timeout, open },
      },
    });
    const caller = new AbortController();
    let reply: unknown;
    const call = paused.bridge.call('runtime.models', { runtime: 'codex' }, caller.signal);
    paused.inBackground(call.then((catalog) => (reply = catalog)));
    await setImmediate();

    for (const { event, state } of path) {
      await paused.play(event, () => caller.abort(), DELAYS);
      expect(reply !== undefined, 'the caller hears only at the end').toBe(state === 'done');
    }

    expect(reply, 'the reply').toMatchObject(REPLIES[expectedDiscovery(path)]);
    expect(spawns, 'the provider is opened once').toHaveLength(1);
    expect(() => spawns[0]!({} as never), 'it can start no process any more').toThrow('has ended');
    await paused.stopAndCheck();
  });
});
