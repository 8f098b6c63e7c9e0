import { assign, enqueueActions, setup } from 'xstate';
import { DEADLINES } from '../deadlines.js';
import { fromStep } from '../step.js';
import type { Answer, CopyContext, CopyEvent, CopyInput } from './types.js';

const LONGEST_PAUSE = 600_000;

/** The vocabulary of the copy chart: its steps, delays, conditions and actions. */
export const copySetup = setup({
  types: {} as { input: CopyInput; context: CopyContext; events: CopyEvent },

  actors: {
    fill: fromStep(({ ports }: CopyContext, signal) => ports.fill(signal)),
    setUp: fromStep(async ({ ports, order }: CopyContext, signal) => {
      await order?.run?.(signal);
      signal.throwIfAborted();
      return ports.record('ready');
    }),
    restore: fromStep(({ ports }: CopyContext, signal) => ports.restore(signal)),
    waitForWrites: fromStep(({ ports }: CopyContext) => ports.waitForWrites()),
    apply: fromStep(({ ports, order }: CopyContext, signal) => {
      ports.takeLease();
      return order?.run?.(signal);
    }),
    discard: fromStep(({ ports }: CopyContext) => {
      ports.takeLease();
      return ports.record('discarded');
    }),
    pack: fromStep(({ ports }: CopyContext, signal) => ports.pack(signal)),
    holdsWork: fromStep(({ ports }: CopyContext, signal) => ports.holdsWork(signal)),
    remove: fromStep(({ ports }: CopyContext) => ports.remove()),
  },

  delays: {
    ...DEADLINES,
    removalPause: ({ context }) =>
      Math.min(DEADLINES.retryDelay * 2 ** (context.failedRemovals - 1), LONGEST_PAUSE),
  },

  guards: {
    isPlanned: ({ context }) => context.standing === 'planned',
    isReady: ({ context }) => context.standing === 'ready',
    isDiscarded: ({ context }) => context.standing === 'discarded',
    takesDiscarded: ({ event }) => 'order' in event && event.order.takesDiscarded === true,
    holdsNoWork: ({ event }) => 'output' in event && event.output === false,
  },

  actions: {
    takeOrder: assign(({ event }) => ('order' in event ? { order: event.order } : {})),
    refuse: ({ event }, status: 'busy' | 'discarded') => {
      if ('order' in event) event.order.answer({ status });
    },
    answer: enqueueActions(({ context: { order }, enqueue }, answer: Answer) => {
      enqueue(() => order?.answer(answer));
      enqueue.assign({ order: undefined });
    }),
    // The next Bridge removes a copy that was never ready.
    leaveRemoval: assign({ standing: 'spent' }),
    countFailedRemoval: assign(({ context }) => ({ failedRemovals: context.failedRemovals + 1 })),
    releaseLease: ({ context }) => context.ports.releaseLease(),
  },
});
