import { METHODS } from '../../contract/methods.js';
import { supervisorMachine } from '../supervisor/supervisor-machine.js';
import type { JobKind, SupervisorContext } from '../supervisor/types.js';
import type { Model } from './generate-paths.js';

const request = (method: string, mayBeRetry = false): object => ({
  type: `request.${method}`,
  mayBeRetry,
  runHandler: () => {},
});

/** With room for one task and one discovery, a second of each shows the other side of its limit. */
export const supervisor: Model<SupervisorContext> = {
  machine: supervisorMachine,
  input: { maxTasks: 1, maxDiscoveries: 1, unsettled: [{ id: 'unsettled' }] },
  summarise: ({ children, heldRequests }) => ({
    children: children.map(({ kind, actorId }) => `${kind} ${actorId}`).sort(),
    held: heldRequests.map(({ type }) => type),
  }),
  payloads({ children, heldRequests }) {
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
    return {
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
    };
  },
};
