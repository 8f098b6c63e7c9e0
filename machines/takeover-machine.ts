import { assign, setup } from 'xstate';
import type { Bridge } from '../contract/bridge.js';
import { DEADLINES } from './deadlines.js';
import { fromStep, step } from './step.js';

export type TakeoverFailure =
  | { readonly reason: 'threw'; readonly error: unknown }
  | { readonly reason: 'ownerSilent' | 'timedOut' };

export interface TakeoverPorts {
  /** Starts the Bridge in this process. `undefined` if another process owns the state folder. */
  host(): Promise<Bridge | undefined>;
  /** Connects to the owner's Bridge. `undefined` if the owner is not listening. */
  join(): Promise<Bridge | undefined>;
  /** Stops or disconnects from what `host` or `join` gave, or will give if it is still running. */
  release(): void;
  /** Resolves once every release has finished. */
  awaitRelease(): Promise<void>;
  reportFailure(failure: TakeoverFailure): void;
}

export interface TakeoverInput {
  readonly ports: TakeoverPorts;
  readonly maxAttempts: number;
}

export interface TakeoverContext extends TakeoverInput {
  /** Where calls go. It is kept after `shutdown`, so that the Bridge itself answers late calls. */
  readonly bridge?: Bridge;
  /** Why there is no Bridge, or why it did not stop. */
  readonly failure?: TakeoverFailure;
  readonly attempts: number;
}

export type TakeoverEvent =
  | { type: 'owner.gone' }
  /** A call could not connect to this Bridge. */
  | { type: 'call.unsent'; bridge: Bridge }
  /** A call found no Bridge. */
  | { type: 'call.waiting' }
  | { type: 'shutdown' };

const keepBridge = { type: 'keepBridge', params: outputOf } as const;
const gotBridge = { type: 'gotBridge', params: outputOf } as const;
const keepError = { type: 'keepFailure', params: errorOf } as const;
const keepTimeout = { type: 'keepFailure', params: { reason: 'timedOut' } } as const;

/**
 * Gives a server the one Bridge of its state folder: its own, or that of the process that owns the
 * folder. When that process goes away, this one takes over or joins the one that did.
 */
export const takeoverMachine = setup({
  types: {} as { input: TakeoverInput; context: TakeoverContext; events: TakeoverEvent },
  actors: {
    host: fromStep(({ ports }: TakeoverContext) => ports.host()),
    join: fromStep(({ ports }: TakeoverContext) => ports.join()),
    awaitRelease: fromStep(({ ports }: TakeoverContext) => ports.awaitRelease()),
  },
  delays: DEADLINES,
  guards: {
    gotBridge: (_, bridge: Bridge | undefined) => bridge !== undefined,
    attemptsLeft: ({ context }) => context.attempts < context.maxAttempts,
    isCurrent: ({ context, event }) => 'bridge' in event && event.bridge === context.bridge,
  },
  actions: {
    reset: assign({ bridge: undefined, failure: undefined, attempts: 0 }),
    countAttempt: assign({ attempts: ({ context }) => context.attempts + 1 }),
    keepBridge: assign((_, bridge: Bridge | undefined) => ({ bridge })),
    keepFailure: assign((_, failure: TakeoverFailure) => ({ failure })),
    forgetFailure: assign({ failure: undefined }),
    release: ({ context }) => context.ports.release(),
    reportFailure: ({ context: { ports, failure } }) => failure && ports.reportFailure(failure),
  },
}).createMachine({
  id: 'takeover',
  context: ({ input }) => ({ ...input, attempts: 0 }),
  initial: 'attaching',
  states: {
    attaching: {
      initial: 'claiming',
      entry: 'reset',
      on: { shutdown: 'stopping' },
      states: {
        claiming: {
          description: 'Starts the Bridge here, unless another process owns the state folder.',
          entry: 'countAttempt',
          invoke: {
            ...step('host'),
            onDone: [
              { guard: gotBridge, target: '#takeover.hosting', actions: keepBridge },
              { target: 'joining' },
            ],
            onError: { target: '#takeover.detached', actions: keepError },
          },
          after: { attachLimit: { target: '#takeover.detached', actions: keepTimeout } },
        },
        joining: {
          description: "Connects to the owner's socket.",
          invoke: {
            ...step('join'),
            onDone: [
              { guard: gotBridge, target: '#takeover.joined', actions: keepBridge },
              { target: 'pausing' },
            ],
            onError: { target: '#takeover.detached', actions: keepError },
          },
          after: { attachLimit: { target: '#takeover.detached', actions: keepTimeout } },
        },
        pausing: {
          description: 'The owner is not listening. It may be starting or stopping.',
          after: {
            attachDelay: [
              { guard: 'attemptsLeft', target: 'claiming' },
              {
                target: '#takeover.detached',
                actions: { type: 'keepFailure', params: { reason: 'ownerSilent' } },
              },
            ],
          },
        },
      },
    },

    hosting: {
      description: 'The Bridge runs in this process.',
      tags: 'idle',
      on: { shutdown: 'stopping' },
    },
    joined: {
      description: "Calls go to the owner's Bridge.",
      tags: 'idle',
      on: {
        'owner.gone': { target: 'attaching', actions: 'release' },
        'call.unsent': { guard: 'isCurrent', target: 'attaching', actions: 'release' },
        shutdown: 'stopping',
      },
    },
    detached: {
      description: 'There is no Bridge. File tools still work, and the next call tries again.',
      tags: 'idle',
      entry: ['release', 'reportFailure'],
      on: {
        'call.waiting': 'attaching',
        shutdown: { target: 'stopping', actions: 'forgetFailure' },
      },
    },

    stopping: {
      description: "Stops this process's Bridge, or disconnects from the owner's.",
      entry: 'release',
      invoke: {
        ...step('awaitRelease'),
        onDone: 'stopped',
        onError: { target: 'stopped', actions: keepError },
      },
      after: { releaseLimit: { target: 'stopped', actions: keepTimeout } },
    },
    stopped: { type: 'final' },
  },
});

function outputOf({ event }: { event: { output: Bridge | undefined } }): Bridge | undefined {
  return event.output;
}

function errorOf({ event }: { event: { error: unknown } }): TakeoverFailure {
  return { reason: 'threw', error: event.error };
}
