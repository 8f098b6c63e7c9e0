import { not } from 'xstate';
import { forRequests } from './routes.js';
import { supervisorSetup } from './setup.js';

const RUN = { actions: 'handleRequest' } as const;
const START = { actions: 'startChild' } as const;
const AT_LIMIT = { actions: 'refuseAtLimit' } as const;
const CLOSED = { actions: 'refuseClosed' } as const;

/**
 * The root actor. It routes or refuses every request, and every task, copy, discovery, undo and probe
 * is its child. A task may first wait in its queue. Children are never restarted, since that would repeat what they did.
 */
export const supervisorMachine = supervisorSetup.createMachine({
  id: 'supervisor',
  context: ({ input }) => ({ ...input, children: [], heldRequests: [] }),
  initial: 'recovering',
  on: {
    ...forRequests({ startsWork: false }, RUN),
    'child.command': { guard: 'childExists', actions: 'forwardCommand' },
    'queue.remove': { actions: 'removeFromQueue' },
    'xstate.done.actor.*': { actions: 'forgetChild' },
    // Unhandled, a child's error would end the supervisor and every other child.
    'xstate.error.actor.*': [
      { guard: 'canBeRecovered', actions: ['reportCrash', 'recoverChild'] },
      { actions: ['reportCrash', 'freeCrashedRecovery', 'forgetChild'] },
    ],
  },
  states: {
    recovering: {
      description: 'Cleans up after an earlier Bridge. Requests wait.',
      entry: 'recoverUnsettled',
      exit: 'routeHeldRequests',
      always: { guard: 'noChildren', target: 'serving' },
      after: { recoveryLimit: 'serving' },
      on: { 'request.*': { actions: 'holdRequest' }, shutdown: 'draining' },
    },
    serving: {
      description: 'Starts children, up to their limits, and gives queued tasks their turns.',
      tags: 'idle',
      entry: ['tidyFirst', 'giveTurns'],
      on: {
        ...forRequests({ startsWork: true }, RUN),
        'task.admit': { guard: 'noRoomForTask', ...AT_LIMIT },
        'task.start': [{ guard: 'noRoomForTask', ...AT_LIMIT }, START],
        'discovery.start': [{ guard: 'noRoomForDiscovery', ...AT_LIMIT }, START],
        // A copy has one actor, a workdir one undo at a time, and a runtime one shared probe.
        'copy.start': START,
        'undo.start': START,
        'probe.start': START,
        'queue.add': [
          { guard: 'queueIsFull', ...AT_LIMIT },
          { actions: ['addToQueue', 'giveTurns'] },
        ],
        'queue.remove': { actions: ['removeFromQueue', 'giveTurns'] },
        'queue.retry': { actions: 'giveTurns' },
        'xstate.done.actor.*': { actions: ['forgetChild', 'giveTurns', 'tidy'] },
        'xstate.error.actor.*': {
          guard: not('canBeRecovered'),
          actions: ['reportCrash', 'freeCrashedRecovery', 'forgetChild', 'giveTurns'],
        },
        tidy: { actions: 'tidy' },
        shutdown: 'draining',
      },
    },
    draining: {
      description:
        'Starts nothing new, and waits for its children. The next Bridge gets the queue.',
      entry: 'askChildrenToStop',
      always: { guard: 'noChildren', target: 'stopped' },
      after: { drainLimit: { target: 'stopped', actions: 'abandonChildren' } },
      on: {
        ...forRequests({ startsWork: true }, CLOSED),
        'request.task.submit': [{ guard: 'mayBeRetry', ...RUN }, CLOSED],
        'queue.add': CLOSED,
        'task.admit': CLOSED,
        'task.start': CLOSED,
        'discovery.start': CLOSED,
        'copy.start': CLOSED,
        'undo.start': CLOSED,
        'probe.start': CLOSED,
        'xstate.error.actor.*': {
          guard: 'canBeRecovered',
          actions: ['reportCrash', 'recoverChild', 'askChildToStop'],
        },
      },
    },
    stopped: { type: 'final' },
  },
});
