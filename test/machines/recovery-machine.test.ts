import { expect, test } from 'vitest';
import { generatePaths } from '../../machines/paths/generate-paths.js';
import { MODELS } from '../../machines/paths/models.js';
import { createReplayer, createSteps, describePath } from './replay.js';

test('every path ends the processes, then frees the lease, then records, and together they take every transition', async () => {
  const replayer = createReplayer(MODELS.recovery);
  for (const path of generatePaths(MODELS.recovery)) {
    const steps = createSteps();
    const calls: string[] = [];
    const port = (name: string) => (signal?: AbortSignal) => {
      calls.push(name);
      return steps.begin(name, signal);
    };
    const input = {
      endProcesses: port('endProcesses'),
      snapshot: port('snapshot'),
      releaseLease: () => calls.push('releaseLease'),
      record: port('record'),
    };
    await replayer.replay(path, { input, settle: steps.settle });

    expect(calls.join(' '), describePath(path)).toMatch(
      /^endProcesses snapshot releaseLease( record)+$/,
    );
    expect(steps.unaborted()).toEqual([]);
  }
  expect(replayer.untaken()).toEqual([]);
});
