// Imported at start-up, not at a takeover: Node never retries a module that failed to load, and on
// Node 20 a late import of XState has been seen to lack an export, for a cause that is not known.

import { claimStateDir } from '../../bridge/ownership.js';
import { serveBridge } from '../../bridge/socket/server.js';
import { vacateSocketPath } from '../../bridge/socket/socket-file.js';
import type { RunningBridge } from '../../contract/bridge.js';
import type { Log } from '../../contract/log.js';
import { loadRuntimes } from '../../runtimes/load-runtimes.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { startBridge } from '../start-bridge.js';

/** Runs the Bridge in this process and on its socket. `undefined` if the state folder has an owner. */
export async function hostBridge(
  settings: BridgeSettings,
  log: Log,
): Promise<RunningBridge | undefined> {
  // Before the claim, so that these too are loaded at start-up.
  const runtimes = await loadRuntimes(settings);
  const claim = claimStateDir(settings);
  if (!claim) return undefined;

  let started: RunningBridge | undefined;
  try {
    // A Python Bridge does not lock the folder. Check its socket before recovery ends its tasks.
    await vacateSocketPath(settings.socketPath, settings.allowedPeerGid);
    const bridge = startBridge(settings, runtimes, log);
    started = bridge;
    const server = await serveBridge(bridge, settings, log);
    log.info('bridge_listening', { pid: process.pid });

    // The Bridge drains first, so that callers who wait on a task hear how it ended.
    const stop = (): Promise<void> =>
      bridge
        .stop()
        .finally(() => server.close())
        .finally(() => claim.release());
    let stopping: Promise<void> | undefined;
    return { call: bridge.call.bind(bridge), stop: () => (stopping ??= stop()) };
  } catch (error) {
    await started?.stop();
    claim.release();
    throw error;
  }
}
