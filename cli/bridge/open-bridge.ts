import type { RunningBridge } from '../../contract/bridge.js';
import type { Log } from '../../contract/log.js';
import type { ServeSettings } from '../../settings/read-serve-settings.js';
import { assertSameSlots } from './assert-same-slots.js';

/** The Bridge that `serve` works with, if any. */
export async function openBridge(
  { hostedBridge, remoteBridge, server }: ServeSettings,
  log: Log,
): Promise<RunningBridge | undefined> {
  if (hostedBridge) {
    const { shareBridge } = await import('./shared-bridge.js');
    return shareBridge(hostedBridge, log);
  }
  if (!remoteBridge) return undefined;
  const { connectBridge } = await import('../../bridge/socket/client.js');
  const bridge = connectBridge(remoteBridge);
  return {
    async call(method, params, signal) {
      // Each time, as the Bridge may have restarted with other settings.
      if (method === 'task.submit') await assertSameSlots(bridge, server.workdirs, signal);
      return bridge.call(method, params, signal);
    },
    stop: async () => {},
  };
}
