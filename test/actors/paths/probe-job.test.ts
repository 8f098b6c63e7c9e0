import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MODELS } from '../../../machines/paths/models.js';
import { parseEvent } from '../../machines/replay.js';
import { isRunning } from '../../support/processes.js';
import { scratch } from '../../support/scratch.js';
import { distinctPaths, forEachPath, openPausedBridge, waitUntil } from './paused-bridge.js';

const DELAYS = { timeout: 600_000 };
const ANSWERS = {
  list: { output: '1.2.3\n' },
  timeout: 'timedOut',
  shutdown: { code: 'BRIDGE_CLOSED' },
};

// A real program is started at once, has nothing to close, and cannot be made to fail here.
const paths = distinctPaths(MODELS.probe).filter((path) => {
  const [, first, , closing] = path.map(({ event }) => event.type);
  const isReal =
    first === 'xstate.done.actor.connect' && closing === 'xstate.done.actor.disconnect';
  return isReal && !path.some(({ event }) => /^cancel|error.actor.list/.test(event.type));
});

test('on every path the real probe answers as it should, and only after ending its process', async () => {
  await forEachPath(paths, async (path) => {
    const cause = parseEvent(path[2]!.event).name;
    const work = cause === 'list' ? 'echo 1.2.3' : 'exec /bin/sleep 600';
    const root = scratch({ agent: `#!/bin/sh\necho $$ >"$0.pid"\n${work}\n`, 'agent.pid': '' });
    const file = join(root, 'agent');
    chmodSync(file, 0o755);
    let answer: unknown;
    const keep = (value: unknown) => (answer = value);
    const paused = openPausedBridge(root, {
      runtime: {
        async probe(askVersion) {
          await askVersion({ file, env: {}, timeoutMs: DELAYS.timeout }).then(keep, keep);
          return { available: true, version: '1.2.3' };
        },
      },
    });
    paused.inBackground(paused.bridge.call('runtime.list', {}));
    const pid = await waitUntil(() => Number(readFileSync(`${file}.pid`, 'utf8')));

    for (const { event, state } of path.slice(2)) {
      if (['list', 'disconnect'].includes(parseEvent(event).name))
        await waitUntil(() => paused.steps.isOpen('endProcesses'));
      else await paused.play(event, undefined, DELAYS);
      await paused.swept();
      expect(isRunning(pid), 'the process is gone').toBe(false);
      expect(answer !== undefined, 'the caller hears only at the end').toBe(state === 'done');
    }

    expect({ answer }, 'the answer').toMatchObject({ answer: ANSWERS[cause] });
    await paused.stopAndCheck();
  });
});
