import { assign, setup } from 'xstate';
import { DEADLINES } from './deadlines.js';
import { attempt, fromStep, step } from './step.js';

/** What is left to do for work whose own actor is gone. */
export interface RecoveryPorts {
  endProcesses(signal: AbortSignal): Promise<unknown>;
  /** These two are for work that had a lease. */
  snapshot?(signal: AbortSignal): Promise<void>;
  releaseLease?(): void;
  /** Stores the ending, unless there is one. May throw, as when the disk is full. */
  record(): void;
}

interface RecoveryContext {
  /** That of the actor which it cleans up after. */
  readonly id: string;
  readonly ports: RecoveryPorts;
  readonly isBridgeStopping: boolean;
}

/** Cleans up after a child that crashed, or after a task that an earlier Bridge left behind. */
export const recoveryMachine = setup({
  types: {} as {
    input: RecoveryPorts & { readonly id: string };
    context: RecoveryContext;
    events: { type: 'shutdown' };
  },
  actors: {
    endProcesses: fromStep(({ ports }: RecoveryContext, signal) => ports.endProcesses(signal)),
    snapshot: fromStep(({ ports }: RecoveryContext, signal) => ports.snapshot?.(signal)),
    record: fromStep(({ ports }: RecoveryContext) => ports.record()),
  },
  delays: DEADLINES,
  guards: { isBridgeStopping: ({ context }) => context.isBridgeStopping },
  actions: {
    noteShutdown: assign({ isBridgeStopping: true }),
    releaseLease: ({ context }) => context.ports.releaseLease?.(),
  },
}).createMachine({
  id: 'recovery',
  context: ({ input }) => ({ id: input.id, ports: input, isBridgeStopping: false }),
  initial: 'killing',
  on: { shutdown: { actions: 'noteShutdown' } },
  states: {
    killing: {
      description: 'Waits for the guard to end the process tree.',
      ...attempt('endProcesses', 'killLimit', 'snapshotting'),
    },
    snapshotting: {
      description: 'Notes what the task left.',
      ...attempt('snapshot', 'snapshotLimit', 'recording'),
      exit: 'releaseLease',
    },
    recording: {
      description: 'Stores the task as interrupted.',
      invoke: {
        ...step('record'),
        onDone: 'done',
        onError: 'retrying',
      },
      after: { recordLimit: 'retrying' },
    },
    retrying: {
      description: 'The database refused. If the Bridge stops first, the next one stores it.',
      always: { guard: 'isBridgeStopping', target: 'done' },
      after: { retryDelay: 'recording' },
    },
    done: { type: 'final' },
  },
});
