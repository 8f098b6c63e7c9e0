// Runs many tasks and calls against one server, and fails if what the idle server holds has grown.
// Its npm script mutes a warning about our client, whose requests share one signal until collected.
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launchServer } from '../../../test/support/mcp-client.js';
import { startModelEndpoint } from '../../../test/support/model-endpoint.js';
import { createProviders } from '../../../test/support/providers.js';
import { readCounts } from '../read-counts.js';
import { findGrowth, PROBE_ARGS, type Reading, readGauges } from './gauges.js';
import { CALLS_PER_BATCH, CHECK, runCalls, runTask } from './load.js';

const ROUNDS = 20;
const TASK_FLAGS = ['--agents', 'codex', '--command', 'echo=echo ...', '--command', CHECK];
const TASK_WORKDIRS = ['a', 'b', 'c'];
const FILE_WORKDIRS = ['d', 'e'];

const { tasks, calls } = readCounts({ tasks: 2000, calls: 50_000 });
const root = realpathSync(mkdtempSync(join(tmpdir(), 'serverfs-soak-')));
const stateDir = join(root, 'state');
const workdirs = [...TASK_WORKDIRS, ...FILE_WORKDIRS].map((alias) => join(root, alias));
for (const workdir of workdirs) mkdirSync(workdir);

const endpoint = await startModelEndpoint();
const server = await launchServer(
  [...workdirs, '--write', '--extras', ...TASK_FLAGS, '--state-dir', stateDir],
  {
    transport: 'http',
    client: 'v2',
    env: createProviders(join(root, 'user'), endpoint, {
      codex: 'sandbox_mode = "workspace-write"',
    }).env,
    nodeArgs: PROBE_ARGS,
  },
);

try {
  const problems = findGrowth(await soak());
  console.log(problems.length > 0 ? `FAILED: ${problems.join('; ')}` : 'Flat.');
  process.exitCode = problems.length > 0 ? 1 : 0;
} finally {
  await server.close();
  await endpoint.close();
  rmSync(root, { recursive: true });
}

async function soak() {
  const taskLanes = createLanes(TASK_WORKDIRS, runTask);
  const callLanes = createLanes(FILE_WORKDIRS, runCalls);
  const readings: Reading[] = [];
  for (let round = 1; round <= ROUNDS; round++) {
    const [tasksDone, batchesDone] = await Promise.all([
      taskLanes((tasks * round) / ROUNDS),
      callLanes((calls * round) / ROUNDS / CALLS_PER_BATCH),
    ]);
    await server.call('list_agent_models', { runtime: 'codex' });
    const reading = await readGauges(server, stateDir, round);
    readings.push(reading);
    printRow({
      seconds: Math.round(process.uptime()),
      tasks: tasksDone,
      calls: batchesDone * CALLS_PER_BATCH,
      ...reading,
    });
    // Our own records of the round would grow without end.
    for (const records of [endpoint.requests, server.lines, server.logs]) records.length = 0;
  }
  return readings;
}

/** Each workdir takes the next job as soon as it is free, until `goal` have been done in all. */
function createLanes(aliases: string[], job: typeof runCalls) {
  let started = 0;
  return async (goal: number) => {
    await Promise.all(
      aliases.map(async (alias) => {
        while (started < goal) await job(server, alias, started++);
      }),
    );
    return started;
  };
}

function printRow(row: Record<string, number>) {
  const cells = Object.entries(row).map(([name, value]) => `${name} ${+value.toFixed(1)}`);
  console.log(cells.join('  '));
}
