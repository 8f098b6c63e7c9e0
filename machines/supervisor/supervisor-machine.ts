import { supervisorSetup } from './setup.js';

/**
 * The root actor. Every request passes through it, and every task and discovery is its child.
 * Children are never restarted, since that would repeat what they did.
 */
export const supervisorMachine = supervisorSetup.createMachine({
  id: 'supervisor',
  context: ({ input }) => ({ ...input, children: [], heldCalls: [] }),
  initial: 'recovering',
  on: {
    call: { actions: 'proceed' },
    'child.command': { guard: 'childExists', actions: 'forwardCommand' },
    'xstate.done.actor.*': { actions: 'forgetChild' },
    // Unhandled, a child's error would end the supervisor and every other child.
    'xstate.error.actor.*': [
      { guard: 'canBeRecovered', actions: ['reportCrash', 'recoverChild'] },
      { actions: ['reportCrash', 'forgetChild'] },
    ],
  },
  states: {
    recovering: {
      description: 'Cleans up after an earlier Bridge. Requests wait.',
      entry: 'recoverUnsettled',
      exit: 'releaseHeldCalls',
      always: { guard: 'noChildren', target: 'serving' },
      after: { recoveryLimit: 'serving' },
      on: { call: { actions: 'holdCall' }, shutdown: 'draining' },
    },
    serving: {
      description: 'Starts tasks and discoveries, up to their limits.',
      on: {
        'task.start': { guard: 'roomForTask', actions: 'startTask' },
        'discovery.start': { guard: 'roomForDiscovery', actions: 'startDiscovery' },
        shutdown: 'draining',
      },
    },
    draining: {
      description: 'Starts nothing new, and waits for its children to clean up.',
      entry: 'askChildrenToStop',
      always: { guard: 'noChildren', target: 'stopped' },
      after: { drainLimit: { target: 'stopped', actions: 'abandonChildren' } },
    },
    stopped: { type: 'final' },
  },
});
