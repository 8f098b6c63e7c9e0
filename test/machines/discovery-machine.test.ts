import { expect, test } from 'vitest';
import type { DiscoveryPorts, DiscoveryResult } from '../../machines/discovery-machine.js';
import { generatePaths } from '../../machines/paths/generate-paths.js';
import { MODELS } from '../../machines/paths/models.js';
import { expectedDiscovery } from './expected-endings.js';
import { createReplayer, createSteps, describePath, eventsIn } from './replay.js';

const TIMEOUT_MS = 60_000;
const paths = generatePaths(MODELS.discovery);

test('every path disconnects, ends its process and then reports once, and together they take every transition', async () => {
  const replayer = createReplayer(MODELS.discovery);
  for (const path of paths) {
    const steps = createSteps();
    const calls: string[] = [];
    const results: DiscoveryResult[] = [];
    const port = (name: string) => () => {
      calls.push(name);
      return steps.begin(name);
    };
    const ports: DiscoveryPorts = {
      connect: port('connect'),
      list: port('list'),
      disconnect: port('disconnect'),
      endProcesses: port('endProcesses'),
      report(result) {
        calls.push('report');
        results.push(result);
      },
    };
    const input = { ports, timeoutMs: TIMEOUT_MS };
    await replayer.replay(path, { input, delays: { timeout: TIMEOUT_MS }, settle: steps.settle });

    expect(calls.join(' '), describePath(path)).toMatch(
      /^connect (list )?disconnect endProcesses report$/,
    );
    expect(results, describePath(path)).toMatchObject([{ status: expectedDiscovery(path) }]);
  }
  expect(replayer.untaken()).toEqual([]);
});

test.for(['live.connecting', 'live.listing', 'cleanup.disconnecting', 'cleanup.killing'])(
  '%s can be cancelled',
  (state) => expect(eventsIn(paths, state)).toContain('cancel'),
);
