import { assertEvent, assign, enqueueActions, setup } from 'xstate';
import type { Fault } from '../../contract/outcome.js';
import { DEADLINES, LONGEST_DELAY } from '../deadlines.js';
import { fromStep } from '../step.js';
import { checkFault, FAULTS } from './faults.js';
import type { QueuedRequest, TaskContext, TaskEvent, TaskInput } from './types.js';

const MAX_HELD_MESSAGES = 16;

/** The vocabulary of the task chart: its steps, delays, conditions and actions. */
export const taskSetup = setup({
  types: {} as { input: TaskInput; context: TaskContext; events: TaskEvent },

  actors: {
    enterCopy: fromStep(({ ports }: TaskContext) => ports.enterCopy()),
    leaveCopy: fromStep(({ ports }: TaskContext) => ports.leaveCopy()),
    snapshotBefore: fromStep(({ ports }: TaskContext, signal) => ports.snapshot('before', signal)),
    snapshotAfter: fromStep(({ ports }: TaskContext, signal) => ports.snapshot('after', signal)),
    advise: fromStep((context: TaskContext, signal) =>
      context.ports.adviseRequest(currentRequest(context).id, signal),
    ),
    compareFiles: fromStep(({ ports }: TaskContext, signal) => ports.compareFiles(signal)),
    closeProvider: fromStep(({ ports }: TaskContext) => ports.closeProvider()),
    endProcesses: fromStep(({ ports }: TaskContext) => ports.endProcesses()),
  },

  delays: {
    ...DEADLINES,
    deadline: ({ context }) => Math.min(context.timeoutMs, LONGEST_DELAY),
    requestExpiry: ({ context }) => Math.min(context.requestTimeoutMs, LONGEST_DELAY),
    idleLimit: ({ context }) => Math.min(context.idleTimeoutMs ?? Infinity, LONGEST_DELAY),
  },

  guards: {
    needsCopy: ({ context }) => context.needsCopy,
    hasCheck: ({ context }) => context.maxRounds > 0,
    mayTryAgain: ({ context }) => !context.isStuck && context.round < context.maxRounds,
    approvalIsNext: ({ context }) => context.requests[0]?.kind === 'approval',
    questionIsNext: ({ context }) => context.requests[0]?.kind === 'question',
    isProven: ({ event }) => 'output' in event && event.output === true,
    isCurrent: ({ context, event }) => namesCurrentRequest(context, event),
    cancelsTask: ({ context, event }) =>
      namesCurrentRequest(context, event) &&
      event.type === 'answer' &&
      'decision' in event.resolution &&
      event.resolution.decision === 'cancel_task',
  },

  actions: {
    recordStarting: ({ context }) => context.ports.recordStatus('starting'),
    recordRunning: ({ context }) => context.ports.recordStatus('running'),
    noteCopyReady: assign({ needsCopy: false }),
    launchProvider: ({ context, self }) => context.ports.launchProvider((e) => self.send(e)),
    detachProvider: ({ context }) => context.ports.detachProvider(),
    steerProvider: ({ context, event }) => {
      assertEvent(event, 'message');
      event.reply(context.ports.steerProvider(event.text));
    },
    holdMessage: enqueueActions(({ context: { heldMessages }, event, enqueue }) => {
      assertEvent(event, 'message');
      const isFull = heldMessages.length >= MAX_HELD_MESSAGES;
      if (!isFull) enqueue.assign({ heldMessages: [...heldMessages, event.text] });
      enqueue(() => event.reply(isFull ? 'full' : 'held'));
    }),
    releaseMessages: enqueueActions(({ context: { ports, heldMessages }, enqueue }) => {
      if (heldMessages.length > 0) enqueue(() => ports.deliverHeld(heldMessages));
      enqueue.assign({ heldMessages: [] });
    }),

    keepAnswer: assign(({ event }) => {
      assertEvent(event, 'provider.completed');
      return { answer: event.result };
    }),
    noteProgress: assign(({ event }) => ({ isStuck: 'output' in event && !event.output })),
    startCheck: ({ context, self }) => context.ports.startCheck((e) => self.send(e)),
    countRound: assign(({ context }) => ({ round: context.round + 1 })),

    queueRequest: assign(({ context, event }) => {
      assertEvent(event, 'provider.asked');
      return { requests: [...context.requests, event.request] };
    }),
    dropRequest: assign(({ context, event }) => {
      assertEvent(event, ['provider.withdrew', 'answer']);
      return { requests: context.requests.filter(({ id }) => id !== event.requestId) };
    }),
    dropAllRequests: assign({ requests: [] }),
    showRequest: ({ context }) =>
      context.ports.showRequest(currentRequest(context).id, context.requestTimeoutMs),
    resolveRequest: ({ context, event }) => {
      assertEvent(event, 'answer');
      context.ports.resolveRequest(event.requestId, event.resolution);
    },
    withdrawRequest: ({ context }) => context.ports.withdrawRequest(currentRequest(context).id),
    expireRequest: ({ context }) => context.ports.expireRequest(currentRequest(context).id),

    // A task that is cut short says so at once, and is cleaned up afterwards.
    recordCancelled: ({ context }) => context.ports.recordOutcome({ status: 'cancelled' }),
    recordInterrupted: ({ context }, fault: Fault) =>
      context.ports.recordOutcome({ status: 'interrupted', ...fault }),

    // `succeeded` and `failed` promise a free workdir, so they wait for the cleanup.
    holdSuccess: assign(({ context: { answer } }) => ({
      heldOutcome: answer && { status: 'succeeded' as const, result: answer },
    })),
    holdCheckFailure: assign(({ context }) => ({
      heldOutcome: { status: 'failed' as const, ...checkFault(context.round, context.isStuck) },
    })),
    holdFailure: assign((_, fault: Fault) => ({
      heldOutcome: { status: 'failed' as const, ...fault },
    })),
    doubtHeldOutcome: assign(({ context }) => ({
      heldOutcome: context.heldOutcome && { status: 'interrupted' as const, ...FAULTS.unproven },
    })),
    settle: ({ context: { ports, heldOutcome } }) => {
      void ports.leaveCopy();
      ports.releaseLease();
      if (heldOutcome) ports.recordOutcome(heldOutcome);
      ports.recordSettled();
    },
  },
});

function currentRequest({ requests: [current] }: TaskContext): QueuedRequest {
  if (!current) throw new Error('the task has no request');
  return current;
}

const namesCurrentRequest = (context: TaskContext, event: TaskEvent): boolean =>
  'requestId' in event && event.requestId === context.requests[0]?.id;
