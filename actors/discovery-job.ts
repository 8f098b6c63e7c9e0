import { createId } from '../bridge/tasks/ids.js';
import type { DiscoveryInput, DiscoveryResult } from '../machines/discovery-machine.js';
import type { Job } from '../machines/supervisor/types.js';
import type { CatalogSession, Discovery } from '../runtimes/runtime.js';
import type { ConfinedScope } from '../sandbox/confined-scope.js';

/** Binds the discovery machine's ports to one runtime's catalog. */
export function createDiscoveryJob(
  discovery: Exclude<Discovery, { scope: 'unsupported' }>,
  scope: ConfinedScope,
  report: (result: DiscoveryResult) => void,
): Job<DiscoveryInput> {
  let session: CatalogSession | undefined;
  const id = createId('dsc');
  return {
    id,
    input: {
      id,
      timeoutMs: discovery.timeoutMs,
      ports: {
        async connect() {
          session = discovery.open(await scope.open());
          await session.connect();
        },
        list: async () => session?.list() ?? Promise.reject(new Error('not connected')),
        disconnect: async () => session?.disconnect(),
        endProcesses: () => scope.end(),
        report,
      },
    },
    recovery: {
      endProcesses: () => scope.end(),
      record: () => report({ status: 'failed', error: new Error('the discovery crashed') }),
    },
  };
}
