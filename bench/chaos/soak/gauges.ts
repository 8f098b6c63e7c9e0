import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { connectBridge } from '../../../bridge/socket/client.js';
import type { RunningServer } from '../../../test/support/mcp-client.js';
import { workOf } from '../../../test/support/processes.js';

export const PROBE_ARGS = [
  '--expose-gc',
  '--import',
  fileURLToPath(new URL('heap-probe.mjs', import.meta.url)),
];

export type Reading = Awaited<ReturnType<typeof readGauges>>;

/** What an idle server holds. `sample` counts the readings from 1. */
export async function readGauges(server: RunningServer, stateDir: string, sample: number) {
  const bridge = connectBridge({ socketPath: join(stateDir, 'bridge.sock'), timeoutMs: 60_000 });
  const { children } = await bridge.call('bridge.inspect', {});
  server.child.kill('SIGUSR2');
  const { heapUsed, external, rss } = await server.waitForLog('heap', { sample });
  return {
    heapMiB: (Number(heapUsed) + Number(external)) / 2 ** 20,
    residentMiB: Number(rss) / 2 ** 20,
    descriptors: readdirSync(`/proc/${server.pid}/fd`).length,
    actors: children.filter(({ live }) => live).length,
    processes: workOf(server.pid).length,
  };
}

/** Descriptors vary by the connections that the client keeps alive. */
const ALLOWED_GROWTH = { heapMiB: 2, residentMiB: 25, descriptors: 4 };

/** Compares the second quarter of the run with the last. The first fills caches and compiles code. */
export function findGrowth(readings: Reading[]) {
  const quarter = readings.length / 4;
  const [early, late] = [readings.slice(quarter, 2 * quarter), readings.slice(-quarter)];
  const problems = Object.entries(ALLOWED_GROWTH).flatMap(([gauge, allowed]) => {
    const growth = median(late, gauge) - median(early, gauge);
    console.log(`${gauge} changed by ${growth.toFixed(1)}; the limit is ${allowed}`);
    return growth > allowed ? `${gauge} grew` : [];
  });
  const isLeftOver = readings.some(({ actors, processes }) => actors + processes > 0);
  return isLeftOver ? [...problems, 'an actor or a process outlived its task'] : problems;
}

const median = (readings: Reading[], gauge: string) =>
  readings.map((reading) => reading[gauge]).sort((a, b) => a - b)[readings.length >> 1];
