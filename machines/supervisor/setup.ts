import { assertEvent, assign, enqueueActions, setup } from 'xstate';
import { DEADLINES } from '../deadlines.js';
import { discoveryMachine } from '../discovery-machine.js';
import { salvageMachine } from '../salvage-machine.js';
import { taskMachine } from '../task/task-machine.js';
import type { Child, SupervisorContext, SupervisorEvent, SupervisorInput } from './types.js';

/** The vocabulary of the supervisor's chart. It only starts, stops, routes and watches. */
export const supervisorSetup = setup({
  types: {} as { input: SupervisorInput; context: SupervisorContext; events: SupervisorEvent },

  actors: { task: taskMachine, discovery: discoveryMachine, salvage: salvageMachine },

  delays: DEADLINES,

  guards: {
    noChildren: ({ context }) => context.children.length === 0,
    roomForTask: ({ context }) => count(context, 'task') < context.maxTasks,
    roomForDiscovery: ({ context }) => count(context, 'discovery') < context.maxDiscoveries,
    // Sending to an actor that does not exist would crash the sender.
    childExists: ({ context, event }) => childOf(context, event) !== undefined,
    canBeSalvaged: ({ context, event }) => childOf(context, event)?.kind !== 'salvage',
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
      const { id, input, salvage } = event.job;
      const seat = freeSeat(context);
      enqueue.spawnChild('task', { id: seat, input });
      enqueue.assign({ children: [...context.children, { kind: 'task', id, seat, salvage }] });
    }),
    startDiscovery: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, 'discovery.start');
      const { id, input, salvage } = event.job;
      const seat = freeSeat(context);
      enqueue.spawnChild('discovery', { id: seat, input });
      enqueue.assign({ children: [...context.children, { kind: 'discovery', id, seat, salvage }] });
    }),
    salvageLeftovers: enqueueActions(({ context: { leftovers }, enqueue }) => {
      const children = leftovers.map((held, index) => asSalvage({ ...held, seat: seatAt(index) }));
      for (const { seat, salvage } of children)
        enqueue.spawnChild('salvage', { id: seat, input: salvage });
      enqueue.assign({ children, leftovers: [] });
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
    // An actor that throws runs none of its own cleanup, so a salvage actor takes its place.
    salvageChild: enqueueActions(({ context, event, enqueue }) => {
      const child = childOf(context, event);
      if (!child) return;
      enqueue.stopChild(child.seat);
      enqueue.spawnChild('salvage', { id: child.seat, input: child.salvage });
      enqueue.assign({ children: context.children.map((c) => (c === child ? asSalvage(c) : c)) });
    }),
    forgetChild: enqueueActions(({ context, event, enqueue }) => {
      const child = childOf(context, event);
      if (!child) return;
      enqueue.stopChild(child.seat);
      enqueue.assign({ children: context.children.filter((other) => other !== child) });
      enqueue(() => context.ports.childGone(child.id));
    }),
    abandonChildren: ({ context }) => {
      for (const { salvage } of context.children) {
        void salvage.endProcesses(AbortSignal.abort()).catch(() => {});
        salvage.releaseLease?.();
      }
    },
  },
});

const asSalvage = (holding: Omit<Child, 'kind'>): Child => ({ ...holding, kind: 'salvage' });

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
