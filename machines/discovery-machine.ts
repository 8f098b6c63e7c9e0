import { assign, setup } from 'xstate';
import type { ModelEntry } from '../contract/models.js';
import { DEADLINES, LONGEST_DELAY } from './deadlines.js';
import { fromStep, step } from './step.js';

export interface Listing {
  readonly models: readonly ModelEntry[];
  readonly truncated: boolean;
}

export type DiscoveryResult =
  | ({ readonly status: 'listed' } & Listing)
  | { readonly status: 'failed'; readonly error: unknown }
  | { readonly status: 'timedOut' | 'cancelled' };

/** There is no port that could send a prompt. */
export interface DiscoveryPorts {
  connect(): Promise<void>;
  list(): Promise<Listing>;
  disconnect(): Promise<void>;
  endProcesses(): Promise<unknown>;
  report(result: DiscoveryResult): void;
}

export interface DiscoveryInput {
  readonly id: string;
  readonly ports: DiscoveryPorts;
  readonly timeoutMs: number;
}

/** One listing of a runtime's models. The caller hears of it only after its process is gone. */
export const discoveryMachine = setup({
  types: {} as {
    input: DiscoveryInput;
    context: DiscoveryInput & { readonly result: DiscoveryResult };
    events: { type: 'cancel' } | { type: 'shutdown' };
  },
  actors: {
    connect: fromStep(({ ports }: DiscoveryInput) => ports.connect()),
    list: fromStep(({ ports }: DiscoveryInput) => ports.list()),
    disconnect: fromStep(({ ports }: DiscoveryInput) => ports.disconnect()),
    endProcesses: fromStep(({ ports }: DiscoveryInput) => ports.endProcesses()),
  },
  delays: { ...DEADLINES, timeout: ({ context }) => Math.min(context.timeoutMs, LONGEST_DELAY) },
  actions: {
    keep: assign((_, result: DiscoveryResult) => ({ result })),
    report: ({ context }) => context.ports.report(context.result),
  },
}).createMachine({
  id: 'discovery',
  context: ({ input }) => ({ ...input, result: { status: 'cancelled' } }),
  output: ({ context }) => context.result,
  initial: 'live',
  states: {
    live: {
      initial: 'connecting',
      after: {
        timeout: { target: 'cleanup', actions: { type: 'keep', params: { status: 'timedOut' } } },
      },
      on: { cancel: 'cleanup', shutdown: 'cleanup' },
      states: {
        connecting: {
          description: 'Starts the provider under its guard, with no prompt.',
          invoke: {
            ...step('connect'),
            onDone: 'listing',
            onError: { target: '#discovery.cleanup', actions: { type: 'keep', params: failure } },
          },
        },
        listing: {
          description: 'Reads the catalog, page by page.',
          invoke: {
            ...step('list'),
            onDone: {
              target: '#discovery.cleanup',
              actions: { type: 'keep', params: listed },
            },
            onError: { target: '#discovery.cleanup', actions: { type: 'keep', params: failure } },
          },
        },
      },
    },

    cleanup: {
      initial: 'disconnecting',
      on: { cancel: { actions: { type: 'keep', params: { status: 'cancelled' } } } },
      states: {
        disconnecting: {
          description: 'Asks the provider to close.',
          invoke: {
            ...step('disconnect'),
            onDone: 'killing',
            onError: 'killing',
          },
          after: { disconnectLimit: 'killing' },
        },
        killing: {
          description: 'The guard ends every process that is left.',
          invoke: {
            ...step('endProcesses'),
            onDone: '#discovery.done',
            onError: '#discovery.done',
          },
          after: { killLimit: '#discovery.done' },
        },
      },
    },

    done: { description: 'The caller gets the result.', type: 'final', entry: 'report' },
  },
});

function failure({ event }: { event: { error: unknown } }): DiscoveryResult {
  return { status: 'failed', error: event.error };
}

function listed({ event }: { event: { output: Listing } }): DiscoveryResult {
  return { status: 'listed', ...event.output };
}
