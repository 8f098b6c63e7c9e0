import { assign, setup } from 'xstate';
import { DEADLINES, LONGEST_DELAY } from './deadlines.js';
import { fromStep, step } from './step.js';

export type ProbeResult = 'answered' | 'failed' | 'timedOut' | 'shutDown';

export interface ProbePorts {
  /** Resolves when the program has exited. */
  askVersion(): Promise<void>;
  endProcesses(): Promise<unknown>;
  report(result: ProbeResult): void;
}

export interface ProbeInput {
  readonly id: string;
  /** The program's name, for the console. */
  readonly subject: string;
  readonly ports: ProbePorts;
  readonly timeoutMs: number;
}

const killWith = (result: ProbeResult) =>
  ({ target: 'killing', actions: { type: 'keep', params: result } }) as const;

/** Asks one program for its `--version`. The caller hears of it only after its process is gone. */
export const probeMachine = setup({
  types: {} as {
    input: ProbeInput;
    context: ProbeInput & { readonly result: ProbeResult };
    events: { type: 'shutdown' };
  },
  actors: {
    askVersion: fromStep(({ ports }: ProbeInput) => ports.askVersion()),
    endProcesses: fromStep(({ ports }: ProbeInput) => ports.endProcesses()),
  },
  delays: { ...DEADLINES, timeout: ({ context }) => Math.min(context.timeoutMs, LONGEST_DELAY) },
  actions: {
    keep: assign((_, result: ProbeResult) => ({ result })),
    report: ({ context }) => context.ports.report(context.result),
  },
}).createMachine({
  id: 'probe',
  context: ({ input }) => ({ ...input, result: 'shutDown' }),
  output: ({ context }) => context.result,
  initial: 'asking',
  states: {
    asking: {
      description: 'Runs the program with --version, under a guard.',
      invoke: { ...step('askVersion'), onDone: killWith('answered'), onError: killWith('failed') },
      after: { timeout: killWith('timedOut') },
      on: { shutdown: 'killing' },
    },
    killing: {
      description: 'The guard ends every process that is left.',
      invoke: { ...step('endProcesses'), onDone: 'done', onError: 'done' },
      after: { killLimit: 'done' },
    },
    done: { description: 'The caller gets the result.', type: 'final', entry: 'report' },
  },
});
