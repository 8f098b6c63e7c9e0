import { assertEvent, assign, enqueueActions, setup } from 'xstate';
import { copyMachine } from '../copy/copy-machine.js';
import { DEADLINES } from '../deadlines.js';
import { discoveryMachine, probeMachine } from '../discovery-machine.js';
import { type RecoveryPorts, recoveryMachine } from '../recovery-machine.js';
import { taskMachine } from '../task/task-machine.js';
import type { TaskInput } from '../task/types.js';
import { undoMachine } from '../undo-machine.js';
import type {
  Child,
  Queued,
  SupervisorContext,
  SupervisorEvent,
  SupervisorInput,
} from './types.js';

/** The conditions and actions of the supervisor's chart. It starts, stops, routes, queues and watches. */
export const supervisorSetup = setup({
  types: {} as { input: SupervisorInput; context: SupervisorContext; events: SupervisorEvent },

  actors: {
    task: taskMachine,
    copy: copyMachine,
    discovery: discoveryMachine,
    undo: undoMachine,
    probe: probeMachine,
    recovery: recoveryMachine,
  },

  delays: DEADLINES,

  guards: {
    noChildren: ({ context }) => context.children.length === 0,
    noRoomForTask: ({ context }) => count(context, 'task') >= context.maxTasks,
    noRoomForDiscovery: ({ context }) => count(context, 'discovery') >= context.maxDiscoveries,
    queueIsFull: ({ context }) => context.queue.length >= context.maxQueued,
    // The task that it asks for may exist already.
    mayBeRetry: ({ event }) =>
      'params' in event &&
      'idempotency_key' in event.params &&
      Boolean(event.params.idempotency_key),
    // Sending to an actor that does not exist would crash the sender.
    childExists: ({ context, event }) => childOf(context, event) !== undefined,
    canBeRecovered: ({ context, event }) => childOf(context, event)?.kind !== 'recovery',
  },

  actions: {
    handleRequest: ({ context, event }) => {
      if ('method' in event) context.ports.handle(event);
    },
    refuseClosed: ({ event }) => {
      if ('refuse' in event) event.refuse('closed');
    },
    refuseAtLimit: ({ event }) => {
      if ('refuse' in event) event.refuse('atLimit');
    },
    holdRequest: assign(({ context, event }) =>
      'method' in event ? { heldRequests: [...context.heldRequests, event] } : {},
    ),
    routeHeldRequests: enqueueActions(({ context, enqueue }) => {
      for (const request of context.heldRequests) enqueue.raise(request);
      enqueue.assign({ heldRequests: [] });
    }),

    tidy: ({ context }) => context.ports.tidy(false),
    tidyFirst: ({ context }) => context.ports.tidy(true),

    addToQueue: assign(({ context, event }) => {
      assertEvent(event, 'queue.add');
      return { queue: [...context.queue, event.task] };
    }),
    removeFromQueue: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, 'queue.remove');
      enqueue.assign({ queue: without(context.queue, event.id) });
      enqueue(() => context.ports.childGone(event.id));
    }),
    // Nothing tells when a file tool or another server frees a folder, so turns also come by time.
    giveTurns: enqueueActions(({ context: { queue, children, ports }, enqueue }) => {
      enqueue.cancel('retry');
      const unfinished = new Set([...queue, ...children].map(({ id }) => id));
      const due = queue.filter(({ follows }) => !follows.some((id) => unfinished.has(id)));
      if (due.length === 0) return;
      enqueue(() => ports.giveTurns(due.map(({ id }) => id)));
      enqueue.raise({ type: 'queue.retry' }, { id: 'retry', delay: 'turnDelay' });
    }),

    startChild: enqueueActions(({ context, event, enqueue }) => {
      if (!('job' in event)) return;
      const { kind, job } = event;
      const child = { kind, id: job.id, recovery: job.recovery, actorId: freeActorId(context) };
      // The event's type pairs each kind with its input, which the compiler loses sight of here.
      enqueue.spawnChild(kind as 'task', { id: child.actorId, input: job.input as TaskInput });
      enqueue.assign({
        children: [...context.children, child],
        queue: without(context.queue, job.id),
      });
    }),
    recoverUnsettled: enqueueActions(({ context: { unsettled }, enqueue }) => {
      const children = unsettled.map((task, at) => asRecovery({ ...task, actorId: actorIdAt(at) }));
      for (const { id, actorId, recovery } of children) {
        enqueue.spawnChild('recovery', { id: actorId, input: { ...recovery, id } });
      }
      enqueue.assign({ children, unsettled: [] });
    }),
    forwardCommand: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, 'child.command');
      const child = childOf(context, event);
      if (child) enqueue.sendTo(child.actorId, event.command);
    }),
    askChildrenToStop: enqueueActions(({ context, enqueue }) => {
      for (const { actorId } of context.children) enqueue.sendTo(actorId, { type: 'shutdown' });
    }),
    askChildToStop: enqueueActions(({ context, event, enqueue }) => {
      const child = childOf(context, event);
      if (child) enqueue.sendTo(child.actorId, { type: 'shutdown' });
    }),

    reportCrash: ({ context, event }) => {
      const child = childOf(context, event);
      if (child && 'error' in event) context.ports.childCrashed(child.id, event.error);
    },
    // An actor that throws runs none of its own cleanup, so a recovery actor takes its place.
    recoverChild: enqueueActions(({ context, event, enqueue }) => {
      const child = childOf(context, event);
      if (!child) return;
      enqueue.stopChild(child.actorId);
      const input = { ...child.recovery, id: child.id };
      enqueue.spawnChild('recovery', { id: child.actorId, input });
      enqueue.assign({ children: context.children.map((c) => (c === child ? asRecovery(c) : c)) });
    }),
    // Nothing can take a recovery actor's place, so its steps are tried once more, with no waiting.
    freeCrashedRecovery: ({ context, event }) => {
      const recovery = childOf(context, event)?.recovery;
      if (!recovery) return;
      abandon(recovery);
      attempt(() => recovery.record());
    },
    forgetChild: enqueueActions(({ context, event, enqueue }) => {
      const child = childOf(context, event);
      if (!child) return;
      enqueue.stopChild(child.actorId);
      enqueue.assign({ children: context.children.filter((other) => other !== child) });
      enqueue(() =>
        context.ports.childGone(child.id, 'output' in event ? event.output : undefined),
      );
    }),
    // Their tasks stay unsettled, so the next Bridge finishes the cleanup.
    abandonChildren: ({ context }) => {
      for (const { recovery } of context.children) abandon(recovery);
    },
  },
});

/** Tells the guard to end the processes. It keeps its own share of the lease until they are gone. */
function abandon(recovery: RecoveryPorts): void {
  attempt(() => void recovery.endProcesses(AbortSignal.abort()).catch(() => {}));
  attempt(() => recovery.releaseLease?.());
}

function attempt(lastResort: () => void): void {
  try {
    lastResort();
  } catch {
    // An error here would end the supervisor, and the other steps may still work.
  }
}

const without = (queue: readonly Queued[], id: string): Queued[] =>
  queue.filter((task) => task.id !== id);

const asRecovery = (child: Omit<Child, 'kind'>): Child => ({ ...child, kind: 'recovery' });

const count = ({ children }: SupervisorContext, kind: Child['kind']): number =>
  children.filter((child) => child.kind === kind).length;

function childOf({ children }: SupervisorContext, event: SupervisorEvent): Child | undefined {
  if ('actorId' in event) return children.find(({ actorId }) => actorId === event.actorId);
  return 'id' in event ? children.find(({ id }) => id === event.id) : undefined;
}

const actorIdAt = (index: number): string => `child${index + 1}`;

function freeActorId({ children }: SupervisorContext): string {
  let index = 0;
  while (children.some(({ actorId }) => actorId === actorIdAt(index))) index += 1;
  return actorIdAt(index);
}
