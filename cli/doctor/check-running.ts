import {
  assertSameWorkdirs,
  lacksCopies,
  readOwner,
  stricterWorkdirs,
} from '../../bridge/ownership.js';
import { messageOf } from '../../contract/errors.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { type Finding, failWith, ok, warn } from './finding.js';
import type { Agents } from './read-setup.js';

const RESTART = 'Restart it with these settings.';

/** Whether the Bridge that answers at `socketPath` will do what these settings ask. */
export function checkRunning(agents: Agents, socketPath: string): Finding {
  try {
    const lack = agents.kind === 'remote' ? undefined : compareWithOwner(agents.settings);
    return lack ? warn('bridge', lack, RESTART) : ok('bridge', `answers at ${socketPath}`);
  } catch (error) {
    return failWith('bridge', messageOf(error), RESTART);
  }
}

/**
 * Says what `settings` ask for that the running Bridge lacks. Throws if this server cannot share
 * that Bridge at all.
 */
function compareWithOwner(settings: BridgeSettings): string | undefined {
  const owner = readOwner(settings.stateDir);
  if (!owner) return undefined;
  assertSameWorkdirs(owner, settings);
  const stricter = stricterWorkdirs(owner, settings);
  const lacks = [
    stricter.length > 0 && `allows agents less in ${stricter.join(', ')}`,
    lacksCopies(owner, settings) && 'makes no private copies',
  ].filter(Boolean);
  return lacks.length > 0 ? `the running one ${lacks.join(' and ')}.` : undefined;
}
