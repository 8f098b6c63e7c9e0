import { assertEvent, assign, enqueueActions, setup } from 'xstate';
import { DEADLINES } from '../deadlines.js';
import { discoveryMachine } from '../discovery-machine.js';
import { recoveryMachine } from '../recovery-machine.js';
import { taskMachine } from '../task/task-machine.js';
import type { Child, SupervisorContext, SupervisorEvent, SupervisorInput } from './types.js';

/** The vocabulary of the supervisor's chart. It only starts, stops, routes and watches. */
export const supervisorSetup = setup({
  types: {} as { input: SupervisorInput; context: SupervisorContext; events: SupervisorEvent },

  actors: { task: taskMachine, discovery: discoveryMachine, recovery: recoveryMachine },

  delays: DEADLINES,

  guards: {
    noChildren: ({ context }) => context.children.length === 0,
    roomForTask: ({ context }) => count(context, 'task') < context.maxTasks,
    roomForDiscovery: ({ context }) => count(context, 'discovery') < context.maxDiscoveries,
    // Sending to an actor that does not exist would crash the sender.
    childExists: ({ context, event }) => childOf(context, event) !== undefined,
    canBeRecovered: ({ context, event }) => childOf(context, event)?.kind !== 'recovery',
  },

  actions: {
    proceed: ({ event }) => {
      assertEvent(event, 'call');
      event.proceed();
    },
    holdCall: assign(({ context, event }) => {
      assertEvent(event, 'call');
      return { heldCalls: [...context.heldCalls, event.proceed] };
    }),
    releaseHeldCalls: enqueueActions(({ context, enqueue }) => {
      for (const proceed of context.heldCalls) enqueue(() => proceed());
      enqueue.assign({ heldCalls: [] });
    }),

    startTask: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, 'task.start');
      const { id, input, recovery } = event.job;
      const seat = freeSeat(context);
      enqueue.spawnChild('task', { id: seat, input });
      enqueue.assign({ children: [...context.children, { kind: 'task', id, seat, recovery }] });
    }),
    startDiscovery: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, 'discovery.start');
      const { id, input, recovery } = event.job;
      const seat = freeSeat(context);
      enqueue.spawnChild('discovery', { id: seat, input });
      enqueue.assign({
        children: [...context.children, { kind: 'discovery', id, seat, recovery }],
      });
    }),
    recoverUnsettled: enqueueActions(({ context: { unsettled }, enqueue }) => {
      const children = unsettled.map((held, index) => asRecovery({ ...held, seat: seatAt(index) }));
      for (const { seat, recovery } of children)
        enqueue.spawnChild('recovery', { id: seat, input: recovery });
      enqueue.assign({ children, unsettled: [] });
    }),
    forwardCommand: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, 'child.command');
      const child = childOf(context, event);
      if (child) enqueue.sendTo(child.seat, event.command);
    }),
    askChildrenToStop: enqueueActions(({ context, enqueue }) => {
      for (const { seat } of context.children) enqueue.sendTo(seat, { type: 'shutdown' });
    }),

    reportCrash: ({ context, event }) => {
      const child = childOf(context, event);
      if (child && 'error' in event) context.ports.childCrashed(child.id, event.error);
    },
    // An actor that throws runs none of its own cleanup, so a recovery actor takes its place.
    recoverChild: enqueueActions(({ context, event, enqueue }) => {
      const child = childOf(context, event);
      if (!child) return;
      enqueue.stopChild(child.seat);
      enqueue.spawnChild('recovery', { id: child.seat, input: child.recovery });
      enqueue.assign({ children: context.children.map((c) => (c === child ? asRecovery(c) : c)) });
    }),
    forgetChild: enqueueActions(({ context, event, enqueue }) => {
      const child = childOf(context, event);
      if (!child) return;
      enqueue.stopChild(child.seat);
      enqueue.assign({ children: context.children.filter((other) => other !== child) });
      enqueue(() => context.ports.childGone(child.id));
    }),
    abandonChildren: ({ context }) => {
      for (const { recovery } of context.children) {
        void recovery.endProcesses(AbortSignal.abort()).catch(() => {});
        recovery.releaseLease?.();
      }
    },
  },
});

const asRecovery = (holding: Omit<Child, 'kind'>): Child => ({ ...holding, kind: 'recovery' });

const count = ({ children }: SupervisorContext, kind: Child['kind']): number =>
  children.filter((child) => child.kind === kind).length;

function childOf({ children }: SupervisorContext, event: SupervisorEvent): Child | undefined {
  if ('actorId' in event) return children.find(({ seat }) => seat === event.actorId);
  return 'id' in event ? children.find(({ id }) => id === event.id) : undefined;
}

const seatAt = (index: number): string => `seat${index + 1}`;

function freeSeat({ children }: SupervisorContext): string {
  let index = 0;
  while (children.some(({ seat }) => seat === seatAt(index))) index += 1;
  return seatAt(index);
}
