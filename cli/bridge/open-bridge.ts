import type { RunningBridge } from '../../contract/bridge.js';
import type { Log } from '../../contract/log.js';
import type { ServeSettings } from '../../settings/read-serve-settings.js';

/** The Bridge that `serve` works with, if any. */
export async function openBridge(
  { hostedBridge, remoteBridge }: ServeSettings,
  log: Log,
): Promise<RunningBridge | undefined> {
  if (hostedBridge) {
    const { shareBridge } = await import('../../actors/takeover/share-bridge.js');
    return shareBridge(hostedBridge, log);
  }
  if (!remoteBridge) return undefined;
  const { connectBridge } = await import('../../bridge/socket/client.js');
  // That Bridge runs apart from this server, which never stops it.
  return { ...connectBridge(remoteBridge), stop: async () => {} };
}
