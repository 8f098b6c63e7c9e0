import { expect, test } from 'vitest';
import { generatePaths } from '../../machines/paths/generate-paths.js';
import { MODELS } from '../../machines/paths/models.js';
import { createReplayer, createSteps, describePath } from './replay.js';

const TIMEOUT_MS = 60_000;
/** The first event after the start decides how a probe ends. */
const RESULTS = {
  'xstate.done.actor.askVersion': 'answered',
  'xstate.error.actor.askVersion': 'failed',
  'xstate.after.timeout.probe.asking': 'timedOut',
  shutdown: 'shutDown',
};

test('every path ends its process and then reports once, and together they take every transition', async () => {
  const replayer = createReplayer(MODELS.probe);
  for (const path of generatePaths(MODELS.probe)) {
    const steps = createSteps();
    const calls: string[] = [];
    const port = (name: string) => () => {
      calls.push(name);
      return steps.begin(name);
    };
    const ports = {
      askVersion: port('askVersion'),
      endProcesses: port('endProcesses'),
      report: (result) => calls.push(result),
    };
    const input = { ports, timeoutMs: TIMEOUT_MS };
    await replayer.replay(path, { input, delays: { timeout: TIMEOUT_MS }, settle: steps.settle });

    const result = RESULTS[path[1]!.event.type];
    expect(calls, describePath(path)).toEqual(['askVersion', 'endProcesses', result]);
  }
  expect(replayer.untaken()).toEqual([]);
});
