import { setup } from 'xstate';
import { DEADLINES } from './deadlines.js';
import { fromStep, step } from './step.js';

/** What is left to do for work whose own actor is gone. */
export interface SalvagePorts {
  endProcesses(signal: AbortSignal): Promise<unknown>;
  /** These two are for work that had a lease. */
  snapshot?(signal: AbortSignal): Promise<void>;
  releaseLease?(): void;
  /** Stores the ending, unless there is one. May throw, as when the disk is full. */
  record(): void;
}

interface SalvageContext {
  readonly ports: SalvagePorts;
}

/** Cleans up after a child that crashed, or after a task that an earlier Bridge left behind. */
export const salvageMachine = setup({
  types: {} as {
    input: SalvagePorts;
    context: SalvageContext;
    events: { type: 'shutdown' };
  },
  actors: {
    endProcesses: fromStep(({ ports }: SalvageContext, signal) => ports.endProcesses(signal)),
    snapshot: fromStep(({ ports }: SalvageContext, signal) => ports.snapshot?.(signal)),
    record: fromStep(({ ports }: SalvageContext) => ports.record()),
  },
  delays: DEADLINES,
  actions: { releaseLease: ({ context }) => context.ports.releaseLease?.() },
}).createMachine({
  id: 'salvage',
  context: ({ input }) => ({ ports: input }),
  initial: 'killing',
  states: {
    killing: {
      description: 'Waits for the guard to end the process tree.',
      invoke: {
        ...step('endProcesses'),
        onDone: 'snapshotting',
        onError: 'snapshotting',
      },
      after: { killLimit: 'snapshotting' },
    },
    snapshotting: {
      description: 'Notes what the task left.',
      invoke: {
        ...step('snapshot'),
        onDone: 'recording',
        onError: 'recording',
      },
      after: { snapshotLimit: 'recording' },
      exit: 'releaseLease',
    },
    recording: {
      description: 'Stores the task as interrupted.',
      invoke: {
        ...step('record'),
        onDone: 'done',
        onError: 'retrying',
      },
    },
    retrying: {
      description: 'The database refused. If the Bridge stops first, the next one stores it.',
      after: { retryDelay: 'recording' },
      on: { shutdown: 'done' },
    },
    done: { type: 'final' },
  },
});
