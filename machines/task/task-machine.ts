import type { Fault } from '../../contract/outcome.js';
import { step } from '../step.js';
import { copyFaultOf, FAULTS } from './faults.js';
import { taskSetup } from './setup.js';

const CLEANUP = '#task.cleanup';

const interrupt = (params: Fault) => ({ type: 'recordInterrupted', params }) as const;
const fail = (params: Fault) => ({ type: 'holdFailure', params }) as const;
const faultOf = ({ event }: { event: { fault: Fault } }): Fault => event.fault;

/** One task, from the moment that it is stored. Every way out of `live` leads through `cleanup`. */
export const taskMachine = taskSetup.createMachine({
  id: 'task',
  context: ({ input }) => ({ ...input, requests: [], heldOutcome: undefined }),
  initial: 'live',
  states: {
    live: {
      initial: 'starting',
      after: { deadline: { target: CLEANUP, actions: interrupt(FAULTS.deadline) } },
      on: {
        cancel: { target: CLEANUP, actions: 'recordCancelled' },
        shutdown: { target: CLEANUP, actions: interrupt(FAULTS.shutdown) },
      },
      states: {
        starting: {
          entry: 'recordStarting',
          initial: 'snapshotting',
          states: {
            snapshotting: {
              description: 'Notes what the workdir holds, for diff and undo. Never fails the task.',
              always: { guard: 'needsCopy', target: 'entering' },
              invoke: {
                ...step('snapshotBefore'),
                onDone: 'launching',
                onError: 'launching',
              },
              after: { snapshotLimit: 'launching' },
            },
            entering: {
              description: 'Waits for the copy actor to make its private copy, or to let it in.',
              invoke: {
                ...step('enterCopy'),
                onDone: { target: 'snapshotting', actions: 'noteCopyReady' },
                onError: { target: CLEANUP, actions: { type: 'holdFailure', params: copyFaultOf } },
              },
              after: { enterLimit: { target: CLEANUP, actions: fail(FAULTS.notCopied) } },
            },
            launching: {
              description: 'Starts the provider under its guard, and hands it the prompt.',
              entry: 'launchProvider',
              after: { launchLimit: { target: CLEANUP, actions: fail(FAULTS.neverStarted) } },
              on: {
                'provider.started': { target: '#task.live.working', actions: 'recordRunning' },
                'provider.failed': {
                  target: CLEANUP,
                  actions: { type: 'holdFailure', params: faultOf },
                },
              },
            },
          },
        },

        working: {
          initial: 'running',
          on: {
            message: { actions: 'steerProvider' },
            'provider.asked': { actions: 'queueRequest' },
            'provider.withdrew': { actions: 'dropRequest' },
            'provider.completed': { target: CLEANUP, actions: 'holdSuccess' },
            'provider.failed': {
              target: CLEANUP,
              actions: { type: 'holdFailure', params: faultOf },
            },
          },
          states: {
            running: {
              description: 'The agent is at work.',
              always: [
                { guard: 'approvalIsNext', target: 'advising' },
                { guard: 'questionIsNext', target: 'waiting.question' },
              ],
              after: { idleLimit: { target: CLEANUP, actions: fail(FAULTS.silent) } },
              on: { 'provider.active': { target: 'running', reenter: true } },
            },
            advising: {
              description: 'Asks Jev about an approval, if there is a key. Advice decides nothing.',
              invoke: {
                ...step('advise'),
                onDone: 'waiting.approval',
                onError: 'waiting.approval',
              },
              after: { adviceLimit: 'waiting.approval' },
              on: {
                'provider.withdrew': {
                  guard: 'isCurrent',
                  target: 'running',
                  actions: 'dropRequest',
                },
              },
            },
            waiting: {
              entry: 'showRequest',
              initial: 'approval',
              states: {
                approval: { description: 'A person must allow or refuse something.' },
                question: { description: 'A person must answer the agent.' },
              },
              after: {
                requestExpiry: {
                  target: CLEANUP,
                  actions: ['expireRequest', interrupt(FAULTS.unanswered)],
                },
              },
              on: {
                answer: [
                  {
                    guard: 'cancelsTask',
                    target: CLEANUP,
                    actions: ['resolveRequest', 'recordCancelled'],
                  },
                  {
                    guard: 'isCurrent',
                    target: 'running',
                    actions: ['resolveRequest', 'dropRequest'],
                  },
                ],
                'provider.withdrew': {
                  guard: 'isCurrent',
                  target: 'running',
                  actions: ['withdrawRequest', 'dropRequest'],
                },
                'provider.completed': {
                  target: CLEANUP,
                  actions: ['withdrawRequest', 'holdSuccess'],
                },
                'provider.failed': {
                  target: CLEANUP,
                  actions: { type: 'recordInterrupted', params: faultOf },
                },
              },
            },
          },
        },
      },
    },

    cleanup: {
      entry: ['detachProvider', 'dropAllRequests'],
      initial: 'closing',
      states: {
        closing: {
          description: 'Asks the provider to stop and to tidy up.',
          invoke: {
            ...step('closeProvider'),
            onDone: 'killing',
            onError: 'killing',
          },
          after: { closeLimit: 'killing' },
        },
        killing: {
          description: 'The guard ends every process that is left, and proves it.',
          invoke: {
            ...step('endProcesses'),
            onDone: [
              {
                guard: 'isProven',
                target: 'snapshotting',
              },
              { target: 'snapshotting', actions: 'doubtHeldOutcome' },
            ],
            onError: { target: 'snapshotting', actions: 'doubtHeldOutcome' },
          },
          after: { killLimit: { target: 'snapshotting', actions: 'doubtHeldOutcome' } },
        },
        snapshotting: {
          description: 'Notes what the task left, while the lease is still held.',
          always: { guard: 'needsCopy', target: 'leaving' },
          invoke: {
            ...step('snapshotAfter'),
            onDone: '#task.done',
            onError: '#task.done',
          },
          after: { snapshotLimit: '#task.done' },
        },
        leaving: {
          description: 'Waits for the copy actor to give up a private copy that is not ready.',
          invoke: { ...step('leaveCopy'), onDone: '#task.done', onError: '#task.done' },
          after: { leaveLimit: '#task.done' },
        },
      },
    },

    done: {
      description: 'The lease is given up, and the one terminal status is stored.',
      type: 'final',
      entry: 'settle',
    },
  },
});
