import type { ContextFrom } from 'xstate';
import { copyMachine } from '../copy/copy-machine.js';
import type { CopyContext } from '../copy/types.js';
import { discoveryMachine, probeMachine } from '../discovery-machine.js';
import { recoveryMachine } from '../recovery-machine.js';
import { taskMachine } from '../task/task-machine.js';
import type { TaskContext } from '../task/types.js';
import { undoMachine } from '../undo-machine.js';
import type { Model } from './generate-paths.js';
import { supervisor } from './supervisor-model.js';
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
  input: { needsCopy: false, maxRounds: 0 },
  otherInputs: [
    { needsCopy: true, maxRounds: 0 },
    { needsCopy: false, maxRounds: 3 },
  ],
  summarise: ({ requests, heldOutcome, heldMessages, needsCopy, maxRounds, round, isStuck }) => ({
    needsCopy,
    requests: requests.map(({ id }) => id),
    held: heldOutcome?.status,
    messages: heldMessages.length,
    ...(maxRounds > 0 && { maxRounds, round, isStuck }),
  }),
  // Requests and messages work alike in every round, so later rounds are spared most of them.
  payloads: ({ requests, heldMessages, maxRounds, round }) => ({
    message: heldMessages.length === 0 && round === 1 ? [{ text: 'Go on.' }] : [],
    'provider.asked': REQUESTS.filter(
      ({ id, kind }) =>
        (maxRounds === 0 || (kind === 'question' && round === 1)) &&
        requests.length < MAX_REQUESTS &&
        !requests.some((open) => open.id === id),
    ).map((request) => ({ request })),
    'check.broke': [{ fault: { code: 'CHECK_FAILED', message: 'no such program' } }],
    'xstate.done.actor.compareFiles': [{ output: true }, { output: false }],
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

const ORDERS = [{ order: {} }, { order: { takesDiscarded: true } }];

const copy: Model<CopyContext> = {
  machine: copyMachine,
  input: { standing: 'planned' },
  otherInputs: ['ready', 'discarded', 'spent'].map((standing) => ({ standing })),
  summarise: ({ standing, order }) => ({ standing, owesAnswer: order !== undefined }),
  payloads: ({ standing }) => ({
    enter: standing === 'discarded' ? ORDERS : ORDERS.slice(0, 1),
    apply: standing === 'discarded' ? ORDERS : ORDERS.slice(0, 1),
    discard: ORDERS.slice(0, 1),
    expire: ORDERS.slice(0, 1),
    'xstate.done.actor.holdsWork': [{ output: true }, { output: false }],
  }),
};

const discovery: Model<ContextFrom<typeof discoveryMachine>> = {
  machine: discoveryMachine,
  input: {},
  summarise: ({ result }) => result.status,
  payloads: () => ({ 'xstate.done.actor.list': [{ output: { models: [] } }] }),
};

const recovery: Model<ContextFrom<typeof recoveryMachine>> = {
  machine: recoveryMachine,
  input: {},
  summarise: ({ isBridgeStopping }) => isBridgeStopping,
  payloads: () => ({}),
};

const undo: Model<ContextFrom<typeof undoMachine>> = {
  machine: undoMachine,
  input: { isDryRun: false },
  summarise: ({ result }) => result.status,
  payloads: () => ({}),
};

const probe: typeof discovery = { ...discovery, machine: probeMachine };

/** The tests replay these models' paths on real actors, and the console steps through them. */
export const MODELS = { task, copy, discovery, supervisor, recovery, undo, probe, takeover };
