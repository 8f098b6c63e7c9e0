import type { RunningBridge } from '../../contract/bridge.js';
import type { Log } from '../../contract/log.js';
import type { ServeSettings } from '../../settings/read-serve-settings.js';

/** The Bridge that `serve` works with, if any. */
export async function openBridge(
  { hostedBridge, remoteBridge, server }: ServeSettings,
  log: Log,
): Promise<RunningBridge | undefined> {
  if (hostedBridge) {
    const { shareBridge } = await import('../../actors/takeover/share-bridge.js');
    return shareBridge(hostedBridge, log);
  }
  if (!remoteBridge) return undefined;
  const { connectRemoteBridge } = await import('./remote-bridge.js');
  return connectRemoteBridge(remoteBridge, server.workdirs);
}
