import type { ContextFrom } from 'xstate';
import { discoveryMachine } from '../discovery-machine.js';
import { recoveryMachine } from '../recovery-machine.js';
import { supervisorMachine } from '../supervisor/supervisor-machine.js';
import type { SupervisorContext } from '../supervisor/types.js';
import { taskMachine } from '../task/task-machine.js';
import type { TaskContext } from '../task/types.js';
import type { Model } from './generate-paths.js';
import { takeover } from './takeover-model.js';

const REQUESTS = [
  { id: 'first approval', kind: 'approval' },
  { id: 'second approval', kind: 'approval' },
  { id: 'question', kind: 'question' },
];
/** One shown and one queued is enough to take every transition. */
const MAX_REQUESTS = 2;

const task: Model<TaskContext> = {
  machine: taskMachine,
  input: {},
  summarise: ({ requests, heldOutcome }) => ({
    requests: requests.map(({ id }) => id),
    held: heldOutcome?.status,
  }),
  payloads: ({ requests }) => ({
    'provider.asked': REQUESTS.filter(
      ({ id }) => requests.length < MAX_REQUESTS && !requests.some((open) => open.id === id),
    ).map((request) => ({ request })),
    'provider.withdrew': requests.map(({ id }) => ({ requestId: id })),
    'provider.completed': [{ result: { storage: 'inline', text: 'done' } }],
    'provider.failed': [{ fault: { code: 'AGENT_PROVIDER_ERROR', message: 'refused' } }],
    answer: requests.flatMap(({ id, kind }) =>
      (kind === 'question'
        ? [{ answers: [] }]
        : [{ decision: 'approve_once' }, { decision: 'cancel_task' }]
      ).map((resolution) => ({ requestId: id, resolution })),
    ),
    'xstate.done.actor.endProcesses': [{ output: true }, { output: false }],
  }),
};

const discovery: Model<ContextFrom<typeof discoveryMachine>> = {
  machine: discoveryMachine,
  input: {},
  summarise: ({ result }) => result.status,
  payloads: () => ({ 'xstate.done.actor.list': [{ output: { models: [], truncated: false } }] }),
};

const recovery: Model<unknown> = {
  machine: recoveryMachine,
  input: {},
  summarise: () => null,
  payloads: () => ({}),
};

/** Room for one child of each kind, and two of each that want in, show both sides of each limit. */
const supervisor: Model<SupervisorContext> = {
  machine: supervisorMachine,
  input: { maxTasks: 1, maxDiscoveries: 1, unsettled: [{ id: 'unsettled' }] },
  summarise: ({ children, heldCalls }) => ({
    children: children.map(({ kind, seat }) => `${kind} ${seat}`).sort(),
    heldCalls: heldCalls.length,
  }),
  payloads({ children, heldCalls }) {
    const ids = children.map(({ id }) => id);
    const newJob = (...names: string[]): object[] =>
      children.length < 2
        ? names
            .filter((id) => !ids.includes(id))
            .slice(0, 1)
            .map((id) => ({ job: { id, input: {} } }))
        : [];
    const ending = (how: string): object[] =>
      children.map(({ seat }) => ({ type: `xstate.${how}.actor.${seat}`, actorId: seat }));
    return {
      call: heldCalls.length < 2 ? [{}] : [],
      'task.start': newJob('task1', 'task2'),
      'discovery.start': newJob('discovery1', 'discovery2'),
      'child.command': [...ids, 'gone'].map((id) => ({ id, command: { type: 'cancel' } })),
      'xstate.done.actor.*': ending('done'),
      'xstate.error.actor.*': ending('error'),
    };
  },
};

/** The tests replay these models' paths on real actors, and the console steps through them. */
export const MODELS = { task, discovery, supervisor, recovery, takeover };
