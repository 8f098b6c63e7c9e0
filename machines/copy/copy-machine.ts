import type { Fault } from '../../contract/outcome.js';
import { step } from '../step.js';
import { FAULTS } from '../task/faults.js';
import { copySetup } from './setup.js';
import type { Answer } from './types.js';

const DONE = '#copy.done';
const STOPPING = '#copy.stopping';
const REMOVING = '#copy.removing';

const answer = (params: Answer) => ({ type: 'answer', params }) as const;
const SUCCEED = answer({ status: 'done' });
const FAIL = { type: 'answer', params: failure } as const;
const timeOut = (fault: Fault) =>
  ({ target: STOPPING, actions: answer({ status: 'timedOut', fault }) }) as const;

const take = (target: string) => ({ target, actions: 'takeOrder' }) as const;
const BUSY = { actions: { type: 'refuse', params: 'busy' } } as const;
const DISCARDED = { target: DONE, actions: { type: 'refuse', params: 'discarded' } } as const;
const REMOVE = { target: REMOVING, actions: ['takeOrder', SUCCEED] } as const;

/**
 * One private copy. It takes one order at a time, and refuses the others. Between orders the copy
 * is only a row in SQLite, so an actor starts from the stored standing and ends with its order.
 */
export const copyMachine = copySetup.createMachine({
  id: 'copy',
  context: ({ input }) => ({ ...input, order: undefined, failedRemovals: 0 }),
  initial: 'resting',
  on: { enter: BUSY, apply: BUSY, discard: BUSY, expire: BUSY },
  states: {
    resting: {
      initial: 'spent',
      after: { orderLimit: DONE },
      on: { shutdown: DONE },
      states: {
        spent: {
          description: 'It was never ready, or its removal was cut short.',
          always: [
            { guard: 'isPlanned', target: 'planned' },
            { guard: 'isReady', target: 'ready' },
            { guard: 'isDiscarded', target: 'discarded' },
          ],
          on: { enter: DISCARDED, apply: DISCARDED, discard: REMOVE, expire: REMOVE },
        },
        planned: {
          description: 'Its first task has just been stored.',
          on: { enter: take('#copy.preparing.filling') },
        },
        ready: {
          description: 'It is whole, and nobody is in it.',
          on: {
            enter: { target: '#copy.inUse', actions: ['takeOrder', SUCCEED] },
            apply: take('#copy.applying'),
            discard: take('#copy.discarding'),
            expire: take('#copy.checking'),
          },
        },
        discarded: {
          description: 'Its work is kept for the retention time, for whoever asks for it by name.',
          on: {
            enter: [{ guard: 'takesDiscarded', ...take('#copy.preparing.restoring') }, DISCARDED],
            apply: [{ guard: 'takesDiscarded', ...take('#copy.applying') }, DISCARDED],
            discard: take('#copy.discarding'),
            expire: REMOVE,
          },
        },
      },
    },

    preparing: {
      initial: 'filling',
      on: { leave: STOPPING, shutdown: { target: STOPPING, actions: 'leaveRemoval' } },
      states: {
        filling: {
          description: "Copies the workdir's files and repositories, and picks what to lend.",
          invoke: {
            ...step('fill'),
            onDone: 'settingUp',
            onError: { target: STOPPING, actions: FAIL },
          },
          after: { copyLimit: timeOut(FAULTS.notCopied) },
        },
        settingUp: {
          description: "Runs the owner's set-up command, and notes what the copy then holds.",
          invoke: {
            ...step('setUp'),
            onDone: { target: '#copy.inUse', actions: SUCCEED },
            onError: { target: STOPPING, actions: FAIL },
          },
          after: { setUpLimit: timeOut(FAULTS.notSetUp) },
        },
        restoring: {
          description: 'Makes a discarded copy whole again.',
          invoke: {
            ...step('restore'),
            onDone: { target: '#copy.inUse', actions: SUCCEED },
            onError: { target: STOPPING, actions: FAIL },
          },
          after: { copyLimit: timeOut(FAULTS.notCopied) },
        },
      },
    },

    inUse: {
      description: 'A task or a command is at work in it.',
      tags: 'idle',
      on: { leave: DONE, shutdown: DONE },
    },

    applying: {
      description: 'Keeps the copy still, while an undo actor merges its work into the workdir.',
      invoke: {
        ...step('apply'),
        onDone: { target: DONE, actions: SUCCEED },
        onError: { target: DONE, actions: FAIL },
      },
      after: { applyLimit: DONE },
      on: { shutdown: DONE },
    },

    discarding: {
      description: 'Stores that it is discarded, and answers. Nothing is looked at.',
      invoke: {
        ...step('discard'),
        onDone: { target: 'packing', actions: SUCCEED },
        onError: { target: DONE, actions: FAIL },
      },
      after: { recordLimit: DONE },
      on: { shutdown: DONE },
    },

    packing: {
      description: 'Removes the files that the history holds too, and keeps the rest.',
      invoke: { ...step('pack'), onDone: DONE, onError: DONE },
      after: { copyLimit: STOPPING },
      on: { shutdown: STOPPING },
    },

    checking: {
      description: 'Its retention time is over. It stays if it has work that was not applied.',
      invoke: {
        ...step('holdsWork'),
        onDone: [
          { guard: 'holdsNoWork', target: REMOVING, actions: SUCCEED },
          { target: DONE, actions: SUCCEED },
        ],
        onError: { target: DONE, actions: FAIL },
      },
      after: { copyLimit: DONE },
      on: { shutdown: DONE },
    },

    stopping: {
      description:
        'Waits for the file that is being written. A copy that was never ready then goes.',
      invoke: {
        ...step('waitForWrites'),
        onDone: [{ guard: 'isPlanned', target: REMOVING }, DONE],
        onError: DONE,
      },
      after: { stopLimit: DONE },
      on: { shutdown: { actions: 'leaveRemoval' } },
    },

    removing: {
      description: 'Deletes its folder. If the Bridge stops first, the next one does the rest.',
      invoke: { ...step('remove'), onDone: DONE, onError: 'pausing' },
      after: { copyLimit: 'pausing' },
      on: { shutdown: DONE },
    },

    pausing: {
      description: 'The removal failed. Each pause is twice as long as the last.',
      entry: 'countFailedRemoval',
      after: { removalPause: REMOVING },
      on: { shutdown: DONE },
    },

    done: {
      description: 'The lease is given up, and the copy rests.',
      type: 'final',
      entry: ['releaseLease', answer({ status: 'shutDown' })],
    },
  },
});

function failure({ event }: { event: { error: unknown } }): Answer {
  return { status: 'failed', error: event.error };
}
