// Imported at start-up, not at a takeover: Node never retries a module that failed to load, and on
// Node 20 a late import of XState has been seen to lack an export, for a cause that is not known.

import { claimStateDir, ownerPath } from '../../bridge/ownership.js';
import { serveBridge } from '../../bridge/socket/server.js';
import { vacateSocketPath } from '../../bridge/socket/socket-file.js';
import { createStateCheck } from '../../bridge/state-check.js';
import type { Bridge, RunningBridge } from '../../contract/bridge.js';
import type { Log } from '../../contract/log.js';
import { METHODS } from '../../contract/methods.js';
import { publishMarkers } from '../../leases/blocked.js';
import { databasePath } from '../../persistence/open-database.js';
import { loadRuntimes } from '../../runtimes/load-runtimes.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { startBridge } from '../start-bridge.js';

/** Runs the Bridge in this process and on its socket. `undefined` if the state folder has an owner. */
export async function hostBridge(
  settings: BridgeSettings,
  log: Log,
  takeoverPath?: readonly string[],
): Promise<RunningBridge | undefined> {
  // Before the claim, so that these too are loaded at start-up.
  const runtimes = await loadRuntimes(settings);
  const claim = claimStateDir(settings);
  if (!claim) return undefined;

  let started: RunningBridge | undefined;
  try {
    // Before recovery changes anything, since a Bridge that cannot have its socket gives up.
    await vacateSocketPath(settings.socketPath, settings.allowedPeerGid);
    const bridge = startBridge(settings, runtimes, log, takeoverPath);
    started = bridge;
    const checked = refuseWorkWithoutState(bridge, settings.stateDir);
    const server = await serveBridge(checked, settings, log);
    const unpublishMarkers = publishMarkers(settings, log);
    log.info('bridge_listening', { pid: process.pid });

    // The Bridge drains first, so that callers who wait on a task hear how it ended.
    const stop = (): Promise<void> =>
      bridge
        .stop()
        .finally(() => server.close())
        .finally(unpublishMarkers)
        .finally(() => claim.release());
    let stopping: Promise<void> | undefined;
    return { ...checked, stop: () => (stopping ??= stop()) };
  } catch (error) {
    await started?.stop();
    claim.release();
    throw error;
  }
}

/** Running tasks can still be followed and cancelled. */
function refuseWorkWithoutState(bridge: Bridge, stateDir: string): Bridge {
  const database = databasePath(stateDir);
  const assertState = createStateCheck([database, `${database}-wal`, ownerPath(stateDir)]);
  return {
    async call(method, params, signal) {
      if ('startsWork' in METHODS[method]) assertState();
      return bridge.call(method, params, signal);
    },
  };
}
