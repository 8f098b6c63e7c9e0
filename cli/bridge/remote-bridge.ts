import { connectBridge } from '../../bridge/socket/client.js';
import type { RunningBridge } from '../../contract/bridge.js';
import { assertSameLocks } from '../../leases/peers.js';
import type { ServeSettings } from '../../settings/read-serve-settings.js';
import type { AgentWorkdir } from '../../settings/settings.js';

/** A Bridge that runs apart from this server, which never hosts or stops it. */
export function connectRemoteBridge(
  address: NonNullable<ServeSettings['remoteBridge']>,
  workdirs: readonly AgentWorkdir[],
): RunningBridge {
  const bridge = connectBridge(address);
  return {
    async call(method, params, signal) {
      // Checked for every task, since the Bridge may have restarted with other settings.
      if (['task.submit', 'command.run'].includes(method))
        await assertSameLocks(bridge, workdirs, signal);
      return bridge.call(method, params, signal);
    },
    stop: async () => {},
  };
}
