import { TASK_VARIABLE } from '../../leases/suspects.js';
import { GUARD_SCRIPT } from '../../linux/guard/spawn-guard.js';
import { describeProcess } from '../../linux/processes.js';
import { childrenOf, descendantsOf } from '../../test/support/processes.js';
import type { ServerProcess } from '../../test/support/server-process.js';
import type { Disk } from './disk.js';
import type { Site } from './site.js';

export interface Blow {
  /** Whether there was anything to hit. */
  readonly hasHit: boolean;
  readonly victim?: ServerProcess;
  readonly fullDisk?: Disk;
}

export const FAULTS = {
  'kill Bridge': ({ deployment }) => kill(deployment.bridge),
  'kill server': ({ deployment }) => kill(deployment.server),
  'kill agent': ({ deployment }) => ({ hasHit: killAgent(deployment.bridge.pid) }),
  'kill guard': ({ deployment }) => ({ hasHit: killGuards(deployment.bridge.pid) }),
  'fill state': ({ disks }) => fill(disks!.state),
  'fill workdir': ({ disks }) => fill(disks!.workdir),
} satisfies Record<string, (site: Site) => Blow>;

export type Fault = keyof typeof FAULTS;

const kill = (victim: ServerProcess): Blow => ({ hasHit: victim.child.kill('SIGKILL'), victim });

function fill(fullDisk: Disk): Blow {
  fullDisk.fill();
  return { hasHit: true, fullDisk };
}

/** The program that a task's guard has started: an agent, or a named command. */
function killAgent(bridge: number) {
  const agent = descendantsOf(bridge).find((pid) => {
    const { command = [], environment = [] } = describeProcess(pid) ?? {};
    const isTasks = environment.some((entry) => entry.startsWith(`${TASK_VARIABLE}=`));
    const isAgent = command
      .slice(0, 2)
      .some((word) => /\b(codex|claude|small-agent\.mjs|job\.sh)$/.test(word));
    return isTasks && isAgent;
  });
  return agent !== undefined && tryToKill(agent);
}

/** The one at work, and any that waits for the next task. */
const killGuards = (bridge: number) =>
  childrenOf(bridge)
    .filter((pid) => describeProcess(pid)?.command.includes(GUARD_SCRIPT))
    .map(tryToKill)
    .includes(true);

export function tryToKill(pid: number) {
  try {
    return process.kill(pid, 'SIGKILL');
  } catch {
    // It ended just now.
    return false;
  }
}
