import type { Fault } from '../../contract/outcome.js';
import { attempt, step } from '../step.js';
import { copyFaultOf, FAULTS } from './faults.js';
import { taskSetup } from './setup.js';

const CLEANUP = '#task.cleanup';

const interrupt = (params: Fault) => ({ type: 'recordInterrupted', params }) as const;
const fail = (params: Fault) => ({ type: 'holdFailure', params }) as const;
const faultOf = ({ event }: { event: { fault: Fault } }): Fault => event.fault;

const FAILED = { target: CLEANUP, actions: { type: 'holdFailure', params: faultOf } } as const;
const NEVER_STARTED = { target: CLEANUP, actions: fail(FAULTS.neverStarted) };
const UNPROVEN = { target: CLEANUP, actions: interrupt(FAULTS.unproven) };
const DOUBTED = { target: 'snapshotting', actions: 'doubtHeldOutcome' } as const;
const ANSWERED = '#task.live.answered';

/** One task, from the moment that it is stored. Every way out of `live` leads through `cleanup`. */
export const taskMachine = taskSetup.createMachine({
  id: 'task',
  context: ({ input }) => ({
    ...input,
    requests: [],
    heldMessages: [],
    round: 1,
    answer: undefined,
    isStuck: false,
    heldOutcome: undefined,
  }),
  initial: 'live',
  states: {
    live: {
      initial: 'starting',
      after: { deadline: { target: CLEANUP, actions: interrupt(FAULTS.deadline) } },
      on: {
        message: { actions: 'holdMessage' },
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
              ...attempt('snapshotBefore', 'snapshotLimit', 'launching'),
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
              after: { launchLimit: NEVER_STARTED },
              on: {
                'provider.started': { target: '#task.live.working', actions: 'recordRunning' },
                'provider.failed': FAILED,
              },
            },
          },
        },

        working: {
          entry: 'releaseMessages',
          initial: 'running',
          on: {
            message: { actions: 'steerProvider' },
            'provider.asked': { actions: 'queueRequest' },
            'provider.withdrew': { actions: 'dropRequest' },
            'provider.completed': { target: ANSWERED, actions: 'keepAnswer' },
            'provider.failed': FAILED,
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
              ...attempt('advise', 'adviceLimit', 'waiting.approval'),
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
                  target: ANSWERED,
                  actions: ['withdrawRequest', 'keepAnswer'],
                },
                'provider.failed': {
                  target: CLEANUP,
                  actions: { type: 'recordInterrupted', params: faultOf },
                },
              },
            },
          },
        },

        answered: {
          description: 'The agent has finished its turn.',
          always: [
            { guard: 'hasCheck', target: 'checking' },
            { target: CLEANUP, actions: 'holdSuccess' },
          ],
        },

        checking: {
          entry: ['detachProvider', 'dropAllRequests'],
          initial: 'closing',
          states: {
            closing: {
              description: 'Asks the agent to save its session and to stop.',
              ...attempt('closeProvider', 'closeLimit', 'killing'),
            },
            killing: {
              description: 'Nothing that the agent started may run beside the check.',
              invoke: {
                ...step('endProcesses'),
                onDone: [{ guard: 'isProven', target: 'comparing' }, UNPROVEN],
                onError: UNPROVEN,
              },
              after: { killLimit: UNPROVEN },
            },
            comparing: {
              description: 'Finds out whether the agent changed anything in this round.',
              invoke: {
                ...step('compareFiles'),
                onDone: { target: 'running', actions: 'noteProgress' },
                onError: 'running',
              },
              after: { snapshotLimit: 'running' },
            },
            running: {
              description: "The owner's check decides.",
              entry: 'startCheck',
              on: {
                'check.passed': { target: CLEANUP, actions: 'holdSuccess' },
                'check.failed': [
                  { guard: 'mayTryAgain', target: 'noting' },
                  { target: CLEANUP, actions: 'holdCheckFailure' },
                ],
                'check.broke': FAILED,
              },
            },
            noting: {
              description: "Notes the files, so that the check's own writes are not the agent's.",
              ...attempt('compareFiles', 'snapshotLimit', 'resuming'),
            },
            resuming: {
              description: "Starts the agent again in its session, with the check's output.",
              entry: ['countRound', 'launchProvider'],
              after: { launchLimit: NEVER_STARTED },
              on: { 'provider.started': '#task.live.working', 'provider.failed': FAILED },
            },
          },
        },
      },
    },

    cleanup: {
      entry: ['detachProvider', 'dropAllRequests', 'releaseMessages'],
      initial: 'closing',
      states: {
        closing: {
          description: 'Asks the provider to stop and to tidy up.',
          ...attempt('closeProvider', 'closeLimit', 'killing'),
        },
        killing: {
          description: 'The guard ends every process that is left, and proves it.',
          invoke: {
            ...step('endProcesses'),
            onDone: [{ guard: 'isProven', target: 'snapshotting' }, DOUBTED],
            onError: DOUBTED,
          },
          after: { killLimit: DOUBTED },
        },
        snapshotting: {
          description: 'Notes what the task left, while the lease is still held.',
          always: { guard: 'needsCopy', target: 'leaving' },
          ...attempt('snapshotAfter', 'snapshotLimit', '#task.done'),
        },
        leaving: {
          description: 'Waits for the copy actor to give up a private copy that is not ready.',
          ...attempt('leaveCopy', 'leaveLimit', '#task.done'),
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
