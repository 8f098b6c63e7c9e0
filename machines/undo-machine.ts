import { assign, setup } from 'xstate';
import { DEADLINES } from './deadlines.js';
import { attempt, failure, fromStep, step } from './step.js';

export type UndoResult =
  /** `checked` is the end of a dry run. */
  | { readonly status: 'checked' | 'written' }
  | { readonly status: 'failed'; readonly error: unknown }
  /** Ended from outside. If it had begun to write, running it again does the rest. */
  | { readonly status: 'timedOut' | 'shutDown' };

export interface UndoPorts {
  /** Never waits: it throws if somebody else is writing. */
  takeLease(): void;
  /** Works out what to write, and throws whatever can be known to stop that half way. */
  plan(signal: AbortSignal): Promise<void>;
  /** Stops between two files when `signal` is aborted. */
  write(signal: AbortSignal): Promise<void>;
  /** Resolves once `write` is no longer at work. */
  waitForWrites(): Promise<void>;
  /** A write that is still under way keeps the lease until it has ended. */
  releaseLease(): void;
  report(result: UndoResult): void;
}

export interface UndoInput {
  readonly id: string;
  /** What it does and to which task, for the console. */
  readonly subject: string;
  readonly ports: UndoPorts;
  readonly isDryRun: boolean;
}

const DONE = '#undo.done';
const STOPPING = '#undo.stopping';

const keep = (status: Exclude<UndoResult['status'], 'failed'>) =>
  ({ type: 'keep', params: { status } }) as const;
const FAIL = { target: DONE, actions: { type: 'keep', params: failure } } as const;

/**
 * Moves a folder from one snapshot towards another, under the lease and within a deadline. That is
 * an undo, a redo or an apply.
 */
export const undoMachine = setup({
  types: {} as {
    input: UndoInput;
    context: UndoInput & { readonly result: UndoResult };
    events: { type: 'shutdown' };
  },
  actors: {
    takeLease: fromStep(({ ports }: UndoInput) => ports.takeLease()),
    plan: fromStep(({ ports }: UndoInput, signal) => ports.plan(signal)),
    write: fromStep(({ ports }: UndoInput, signal) => ports.write(signal)),
    waitForWrites: fromStep(({ ports }: UndoInput) => ports.waitForWrites()),
  },
  delays: DEADLINES,
  guards: { needsWriting: ({ context }) => !context.isDryRun },
  actions: {
    keep: assign((_, result: UndoResult) => ({ result })),
    releaseLease: ({ context }) => context.ports.releaseLease(),
    report: ({ context }) => context.ports.report(context.result),
  },
}).createMachine({
  id: 'undo',
  context: ({ input }) => ({ ...input, result: { status: 'shutDown' } }),
  output: ({ context }) => context.result,
  initial: 'live',
  states: {
    live: {
      initial: 'locking',
      after: { undoLimit: { target: STOPPING, actions: keep('timedOut') } },
      on: { shutdown: STOPPING },
      states: {
        locking: {
          description: 'Takes the writer lease.',
          invoke: { ...step('takeLease'), onDone: 'planning', onError: FAIL },
        },
        planning: {
          description: 'Compares the folder with the snapshots. Writes nothing.',
          invoke: {
            ...step('plan'),
            onDone: [
              { guard: 'needsWriting', target: 'writing' },
              { target: DONE, actions: keep('checked') },
            ],
            onError: FAIL,
          },
        },
        writing: {
          invoke: {
            ...step('write'),
            onDone: { target: DONE, actions: keep('written') },
            onError: FAIL,
          },
          initial: 'working',
          states: {
            working: {
              description: 'Restores or applies the files.',
              on: { shutdown: 'finishing' },
            },
            finishing: {
              description: 'The Bridge is stopping. The undo gets a last while to finish.',
              after: { finishLimit: STOPPING },
            },
          },
        },
      },
    },
    stopping: {
      description: 'Waits for the file that is being written.',
      ...attempt('waitForWrites', 'stopLimit', 'done'),
    },
    done: {
      description: 'The lease is given up, and the caller gets the result.',
      type: 'final',
      entry: ['releaseLease', 'report'],
    },
  },
});
