// The crash campaign: see docs/reliability.md.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import pTimeout from 'p-timeout';
import { checkSite } from './checks.js';
import { enterMountNamespace } from './disk.js';
import { OPERATIONS, planScenario, planSite } from './plan.js';
import { createRandom } from './random.js';
import { readCounts } from './read-counts.js';
import { createSite } from './site.js';
import { createTally } from './tally.js';
import { createTrial, type Trial } from './trial.js';

const SITES_AT_ONCE = 4;
const FAULTS_PER_SITE = 8;
const TRIAL_LIMIT_MS = 120_000;
const MAX_FAILURES = 10;

const { seed, faults, minutes } = readCounts({ seed: 1, faults: 40, minutes: 60 });
const obstacle = enterMountNamespace();
console.log(`Seed ${seed}, until ${faults} faults have landed.`);
if (obstacle !== undefined) console.log(`No disk is filled: no private tmpfs here (${obstacle}).`);

const tally = createTally();
const { totals } = tally;
const isOver = () =>
  totals.landed >= faults || totals.failed >= MAX_FAILURES || process.uptime() > minutes * 60;

let nextSeed = seed;
await Promise.all(
  Array.from({ length: SITES_AT_ONCE }, async () => {
    while (!isOver()) await runSite(nextSeed++);
  }),
);
tally.print();
if (totals.landed < faults) console.log(`Stopped short of ${faults} faults.`);
// A trial that timed out may still be waiting for something.
process.exit(totals.failed > 0 || totals.landed < faults ? 1 : 0);

/** A site depends on its own seed alone, so a campaign that starts from that seed repeats it. */
async function runSite(siteSeed: number) {
  const plan = planSite(createRandom(siteSeed), obstacle === undefined);
  const site = await createSite(plan);
  let scenario: object = {};
  try {
    await site.deployment.start();
    for (let index = 1; index <= FAULTS_PER_SITE && !isOver(); index++) {
      const random = createRandom(siteSeed, index);
      const trial = createTrial(site, planScenario(random, plan), random);
      scenario = { index, ...trial.scenario };
      const outcome = await pTimeout(runTrial(trial), { milliseconds: TRIAL_LIMIT_MS });
      tally.count(trial, outcome);
    }
    console.log(`seed ${siteSeed} ${JSON.stringify(plan)}: ${totals.landed} landed so far`);
  } catch (error) {
    totals.failed += 1;
    console.log(`\nFAILED: seed ${siteSeed} ${JSON.stringify({ ...plan, ...scenario })}`);
    console.log([(error as Error).stack, ...site.deployment.lastWords()].join('\n'));
    console.log(`Again: npm run chaos -- --seed ${siteSeed} --faults ${3 * FAULTS_PER_SITE}\n`);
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
