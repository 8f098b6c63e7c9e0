import { assign, setup } from 'xstate';
import { DEADLINES, LONGEST_DELAY } from './deadlines.js';
import { attempt, failure, fromStep, step } from './step.js';

export type DiscoveryResult<Found = unknown> =
  | { readonly status: 'listed'; readonly found: Found }
  | { readonly status: 'failed'; readonly error: unknown }
  | { readonly status: 'timedOut' | 'cancelled' };

/** There is no port that could send a prompt. */
export interface DiscoveryPorts {
  connect(): Promise<void>;
  list(): Promise<unknown>;
  disconnect(): Promise<void>;
  endProcesses(): Promise<unknown>;
  report(result: DiscoveryResult): void;
}

export interface DiscoveryInput {
  readonly id: string;
  /** The runtime's name or the program's, for the console. */
  readonly runtime?: string;
  readonly subject?: string;
  readonly ports: DiscoveryPorts;
  readonly timeoutMs: number;
}

const discoverySetup = setup({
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
});

/** One question to an agent that gets no prompt. The caller hears only after its process is gone. */
function createChart(id: string) {
  const CLEANUP = `#${id}.cleanup`;
  const FAIL = { target: CLEANUP, actions: { type: 'keep', params: failure } } as const;
  return discoverySetup.createMachine({
    id,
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
            description: 'Starts the agent under its guard, with no prompt.',
            invoke: { ...step('connect'), onDone: 'listing', onError: FAIL },
          },
          listing: {
            description: 'Reads its models, or in a probe its version.',
            invoke: {
              ...step('list'),
              onDone: { target: CLEANUP, actions: { type: 'keep', params: listed } },
              onError: FAIL,
            },
          },
        },
      },

      cleanup: {
        initial: 'disconnecting',
        on: { cancel: { actions: { type: 'keep', params: { status: 'cancelled' } } } },
        states: {
          disconnecting: {
            description: 'Asks the agent to close.',
            ...attempt('disconnect', 'disconnectLimit', 'killing'),
          },
          killing: {
            description: 'The guard ends every process that is left.',
            ...attempt('endProcesses', 'killLimit', `#${id}.done`),
          },
        },
      },

      done: { description: 'The caller gets the result.', type: 'final', entry: 'report' },
    },
  });
}

export const discoveryMachine = createChart('discovery');

/** It has a name of its own, since the supervisor limits discoveries and never refuses a probe. */
export const probeMachine = createChart('probe');

function listed({ event }: { event: { output: unknown } }): DiscoveryResult {
  return { status: 'listed', found: event.output };
}
