import { TASK_VARIABLE } from '../../leases/suspects.js';
import { describeProcess } from '../../linux/processes.js';
import { descendantsOf } from '../../test/support/processes.js';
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
  'fill state': ({ disks }) => fill(disks!.state),
  'fill workdir': ({ disks }) => fill(disks!.workdir),
} satisfies Record<string, (site: Site) => Blow>;

export type Fault = keyof typeof FAULTS;

const kill = (victim: ServerProcess): Blow => ({ hasHit: victim.child.kill('SIGKILL'), victim });

function fill(fullDisk: Disk): Blow {
  fullDisk.fill();
  return { hasHit: true, fullDisk };
}

function killAgent(bridge: number) {
  const agent = descendantsOf(bridge).find((pid) => {
    const { command = [], environment = [] } = describeProcess(pid) ?? {};
    const isTasks = environment.some((entry) => entry.startsWith(`${TASK_VARIABLE}=`));
    const isAgent = command
      .slice(0, 2)
      .some((word) => /\/(codex|claude|small-agent\.mjs)$/.test(word));
    return isTasks && isAgent;
  });
  try {
    return agent !== undefined && process.kill(agent, 'SIGKILL');
  } catch {
    // It ended just now.
    return false;
  }
}
