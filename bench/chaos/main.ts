// The crash campaign: see bench/README.md.
import { readdirSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import pTimeout from 'p-timeout';
import { checkSite } from './checks.js';
import { enterMountNamespace } from './disk.js';
import { OPERATIONS, planScenarios, planSite } from './plan.js';
import { createRandom } from './random.js';
import { readCounts } from './read-counts.js';
import { createSite } from './site.js';
import { createTally } from './tally.js';
import { createTrial, type Trial } from './trial.js';

const TRIAL_LIMIT_MS = 120_000;
const MAX_FAILURES = 10;

const { seed, faults, minutes, sites } = readCounts({
  seed: 1,
  faults: 60,
  minutes: 60,
  // A site often waits, for a process that ignores SIGTERM or for a disk to have room again.
  sites: 2 * availableParallelism(),
});
const obstacle = enterMountNamespace();
console.log(`Seed ${seed}, until ${faults} faults have landed.`);
if (obstacle !== undefined) console.log(`No disk is filled: no private tmpfs here (${obstacle}).`);

const tally = createTally(Object.keys(OPERATIONS));
const { totals } = tally;
const isComplete = () => totals.landed >= faults && tally.untouched.size === 0;
const isOver = () =>
  isComplete() || totals.failed >= MAX_FAILURES || process.uptime() > minutes * 60;

let nextSeed = seed;
await Promise.all(
  Array.from({ length: sites }, async () => {
    while (!isOver()) await runSite(nextSeed++);
  }),
);
tally.print();
if (!isComplete()) console.log(`Stopped short of ${faults} faults, with one in each operation.`);
// A trial that timed out may still be waiting for something.
process.exit(totals.failed > 0 || !isComplete() ? 1 : 0);

/** A site depends on its own seed alone, so a campaign that starts from that seed repeats it. */
async function runSite(siteSeed: number) {
  const plan = planSite(siteSeed, obstacle === undefined);
  const site = await createSite(plan);
  let current: object = {};
  try {
    await site.deployment.start();
    for (const [index, scenario] of planScenarios(createRandom(siteSeed), plan).entries()) {
      if (isOver()) break;
      const trial = createTrial(site, scenario, createRandom(siteSeed, index));
      current = { index, ...scenario };
      const outcome = await pTimeout(runTrial(trial), { milliseconds: TRIAL_LIMIT_MS });
      tally.count(trial, outcome);
    }
    console.log(`seed ${siteSeed} ${JSON.stringify(plan)}: ${totals.landed} landed so far`);
  } catch (error) {
    totals.failed += 1;
    console.log(`\nFAILED: seed ${siteSeed} ${JSON.stringify({ ...plan, ...current })}`);
    console.log([(error as Error).stack, ...site.deployment.lastWords()].join('\n'));
    console.log(`Again: npm run chaos -- --seed ${siteSeed} --sites 1\n`);
  } finally {
    await site.close();
  }
}

async function runTrial(trial: Trial) {
  const { workdir, endpoint } = trial.site;
  const outcome = await OPERATIONS[trial.scenario.operation]!.run(trial);
  await checkSite(trial.site);
  for (const name of readdirSync(workdir)) rmSync(join(workdir, name), { recursive: true });
  endpoint.requests.length = 0;
  return outcome;
}
