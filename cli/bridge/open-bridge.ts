import type { RunningBridge } from '../../contract/bridge.js';
import type { Log } from '../../contract/log.js';
import type { ServeSettings } from '../../settings/read-serve-settings.js';

/** The Bridge that `serve` works with, if any. */
export async function openBridge(
  { hostedBridge, remoteBridge }: ServeSettings,
  log: Log,
): Promise<RunningBridge | undefined> {
  if (hostedBridge) {
    const { shareBridge } = await import('./shared-bridge.js');
    return shareBridge(hostedBridge, log);
  }
  if (!remoteBridge) return undefined;
  const { connectBridge } = await import('../../bridge/socket/client.js');
  return { ...connectBridge(remoteBridge), stop: async () => {} };
}
