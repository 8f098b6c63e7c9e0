import { createId } from '../bridge/tasks/ids.js';
import { createProcessScope } from '../linux/guard/process-scope.js';
import type { SpareGuard } from '../linux/guard/spare-guard.js';
import type { DiscoveryInput, DiscoveryResult } from '../machines/discovery-machine.js';
import type { Job } from '../machines/supervisor/types.js';
import type { CatalogSession, Discovery } from '../runtimes/runtime.js';

/** Binds the discovery machine's ports to one runtime's catalog. */
export function createDiscoveryJob(
  discovery: Exclude<Discovery, { scope: 'unsupported' }>,
  spareGuard: SpareGuard,
  report: (result: DiscoveryResult) => void,
): Job<DiscoveryInput> {
  const scope = createProcessScope(undefined, spareGuard.take);
  let opened: CatalogSession | undefined;
  const session = (): CatalogSession => (opened ??= discovery.open(scope.spawn));
  const id = createId('dsc');
  return {
    id,
    input: {
      id,
      timeoutMs: discovery.timeoutMs,
      ports: {
        connect: () => session().connect(),
        list: () => session().list(),
        disconnect: async () => opened?.disconnect(),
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
