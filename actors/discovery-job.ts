import { createId } from '../bridge/tasks/ids.js';
import type { Spawn } from '../linux/guard/guarded-process.js';
import { createProcessScope } from '../linux/guard/process-scope.js';
import type { DiscoveryInput, DiscoveryResult } from '../machines/discovery-machine.js';
import type { Job } from '../machines/supervisor/types.js';
import type { ConfinedScope } from '../sandbox/confined-scope.js';
import { confineWithoutWorkdir } from '../sandbox/without-workdir.js';
import type { Services } from './services.js';

export type AskingScope = Pick<ConfinedScope, 'open' | 'end'>;

/** What to ask of an agent that gets no prompt. */
export interface Question<Found> extends Omit<DiscoveryInput, 'id' | 'ports'> {
  readonly open: (spawn: Spawn) => {
    connect?(): Promise<void>;
    list(): Promise<Found>;
    disconnect?(): Promise<void>;
  };
}

export const scopeToAsk = (services: Services, runtime: string): AskingScope =>
  confineWithoutWorkdir(services, createProcessScope(undefined, services.spareGuard.take), runtime);

/** Binds the ports of a discovery or a probe to one question. */
export function createDiscoveryJob<Found>(
  { open, ...input }: Question<Found>,
  scope: AskingScope,
  report: (result: DiscoveryResult<Found>) => void,
): Job<DiscoveryInput> {
  let session: ReturnType<typeof open> | undefined;
  const id = createId('dsc');
  const ports: DiscoveryInput['ports'] = {
    async connect() {
      session = open(await scope.open());
      await session.connect?.();
    },
    list: async () => session?.list(),
    disconnect: async () => session?.disconnect?.(),
    endProcesses: () => scope.end(),
    report,
  };
  return {
    id,
    input: { ...input, id, ports },
    recovery: {
      endProcesses: () => scope.end(),
      record: () => report({ status: 'failed', error: new Error('its actor crashed') }),
    },
  };
}
