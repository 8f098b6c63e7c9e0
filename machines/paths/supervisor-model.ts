import { METHODS } from '../../contract/methods.js';
import { supervisorMachine } from '../supervisor/supervisor-machine.js';
import type { JobKind, SupervisorContext } from '../supervisor/types.js';
import type { Model } from './generate-paths.js';

const request = (method: string, mayBeRetry = false): object => ({
  type: `request.${method}`,
  method,
  params: { idempotency_key: mayBeRetry ? 'key' : null },
});

/** With room for one task and one discovery, a second of each shows the other side of its limit. */
export const supervisor: Model<SupervisorContext> = {
  machine: supervisorMachine,
  input: {
    maxTasks: 1,
    maxDiscoveries: 1,
    maxQueued: 0,
    queue: [],
    unsettled: [{ id: 'unsettled' }],
  },
  otherInputs: [
    { maxTasks: 1, maxQueued: 2, queue: [{ id: 'task1', follows: [] }], unsettled: [] },
  ],
  summarise: ({ children, heldRequests, queue, maxQueued }) => ({
    ...(maxQueued > 0 && {
      queue: queue.map(({ id, follows }) => [id, ...follows].join(' after ')),
      running: children.map(({ id }) => id),
    }),
    children: children.map(({ kind, actorId }) => `${kind} ${actorId}`).sort(),
    held: heldRequests.map(({ type }) => type),
  }),
  payloads({ children, heldRequests, queue, maxQueued }) {
    const ids = children.map(({ id }) => id);
    // Routing does not depend on the children, so requests are tried beside one child only.
    const isQuiet = ids.join() === 'unsettled' && heldRequests.length === 0;
    const requests = (...samples: object[]): object[] => (isQuiet ? samples : []);
    const newJob = (kind: JobKind, mostOthers: number): object[] => {
      const id = ids.includes(`${kind}1`) ? `${kind}2` : `${kind}1`;
      return children.length <= mostOthers ? [{ kind, job: { id, input: {} } }] : [];
    };
    const ending = (how: string): object[] =>
      children.map(({ actorId }) => ({ type: `xstate.${how}.actor.${actorId}`, actorId }));
    const withoutQueue = {
      ...Object.fromEntries(
        Object.keys(METHODS).map((method) => [`request.${method}`, requests(request(method))]),
      ),
      'request.task.submit': requests(request('task.submit'), request('task.submit', true)),
      'request.*': requests(request('task.submit')),
      'task.start': newJob('task', 1),
      'discovery.start': newJob('discovery', 1),
      'copy.start': newJob('copy', isQuiet ? 1 : 0),
      'undo.start': newJob('undo', isQuiet ? 1 : 0),
      'probe.start': newJob('probe', isQuiet ? 1 : 0),
      'child.command': [...ids, 'gone'].map((id) => ({ id, command: { type: 'cancel' } })),
      'xstate.done.actor.*': ending('done'),
      'xstate.error.actor.*': ending('error'),
      'queue.add': isQuiet ? [{ task: { id: 'task3', follows: [] } }] : [],
      'queue.remove': [],
    };
    if (maxQueued === 0) return withoutQueue;

    // The queue is tried with tasks alone. Only the first in line is started.
    const taken = [...ids, ...queue.map(({ id }) => id)];
    const id = ['task1', 'task2'].find((each) => !taken.includes(each));
    const isFollowed = queue.some(({ follows }) => follows.some((each) => each === id));
    const choices = id && !isFollowed ? [[], taken.slice(-1)] : [];
    const due = queue.filter(({ follows }) => !follows.some((each) => taken.includes(each)));
    return {
      ...withoutQueue,
      'task.start': due
        .slice(0, 1)
        .map((task) => ({ kind: 'task', job: { id: task.id, input: {} } })),
      'discovery.start': [],
      'copy.start': [],
      'undo.start': [],
      'probe.start': [],
      'child.command': [],
      'queue.add': choices.map((follows) => ({ task: { id, follows } })),
      'queue.remove': queue.map((task) => ({ id: task.id })),
    };
  },
};
