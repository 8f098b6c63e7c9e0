import { setTimeout as sleep } from 'node:timers/promises';
import { type Blow, FAULTS, type Fault } from './faults.js';
import type { Random } from './random.js';
import type { Site } from './site.js';

export interface Scenario {
  readonly operation: string;
  readonly fault: Fault;
  /** The fault comes `delayMs` after the operation has reached this. */
  readonly moment: string;
  readonly delayMs: number;
}

export interface Operation {
  /** What can disturb it. */
  readonly faults: readonly Fault[];
  /**
   * The points that the operation passes, each with the milliseconds until about the next. A fault
   * that is timed from one of these finds the same step on a fast machine and on a slow one.
   */
  readonly moments: Readonly<Record<string, number>>;
  /** Prepares, lets the trial strike once, and checks what is left. Resolves with a few words on that. */
  run(trial: Trial): Promise<string>;
}

export type Trial = ReturnType<typeof createTrial>;

/** Long enough for the Bridge to retry once, which it does after two seconds. */
const MAX_FULL_MS = 2500;

/** One operation and one fault. */
export function createTrial(site: Site, scenario: Scenario, random: Random) {
  let arm = () => {};
  const armed = new Promise<void>((resolve) => (arm = resolve));
  const fullMs = random.below(MAX_FULL_MS);
  const progress = { hasStruck: false, hasLanded: false };

  async function endFault({ victim, fullDisk }: Blow, work: Promise<unknown>) {
    await victim?.exited;
    if (!fullDisk) return;
    await Promise.race([work, sleep(fullMs)]);
    fullDisk.free();
  }

  return {
    site,
    scenario,
    random,
    progress,
    reach(moment: string) {
      if (moment === scenario.moment) arm();
    },

    /** Runs `work`, strikes, and ends the fault. Only an error before the fault is a failure. */
    async strikeDuring(work: () => Promise<unknown>) {
      let isOver = false;
      const working = work()
        .catch((error) => {
          if (!progress.hasStruck) throw error;
        })
        .finally(() => (isOver = true));
      await Promise.race([armed, working]);
      // A timer takes at least a millisecond, in which a short step is over.
      if (scenario.delayMs > 0) await sleep(scenario.delayMs);
      const blow: Blow = FAULTS[scenario.fault](site);
      Object.assign(progress, { hasStruck: true, hasLanded: blow.hasHit && !isOver });
      await endFault(blow, working);
      return { victim: blow.victim, working };
    },

    /** As `strikeDuring`, and then brings ServerFS back as a service manager would. */
    async disturb(work: () => Promise<unknown>) {
      const { victim, working } = await this.strikeDuring(work);
      site.deployment.assertAlive(victim);
      await site.deployment.start();
      await working;
    },
  };
}
