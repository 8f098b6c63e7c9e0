import { type ActorOptions, createActor, toPromise } from 'xstate';
import { ServerFsError } from '../contract/errors.js';
import type { MethodName, MethodParams, MethodResult } from '../contract/methods.js';
import type { CopyCommand } from '../machines/copy/types.js';
import { supervisorMachine } from '../machines/supervisor/supervisor-machine.js';
import type {
  Asker,
  Job,
  JobInputs,
  JobKind,
  Queued,
  Refusal,
  Request,
  StartEvent,
  SupervisorEvent,
  SupervisorInput,
  SupervisorPorts,
} from '../machines/supervisor/types.js';
import type { UserEvent } from '../machines/task/types.js';

/** The root actor as handlers know it. They send it events, and never look at its state. */
export interface Supervisor {
  /** Settles as the method's handler does, once the supervisor has routed the request to it. */
  request<M extends MethodName>(
    method: M,
    params: MethodParams<M>,
    signal: AbortSignal | undefined,
  ): Promise<MethodResult<M>>;
  /** These three throw `BRIDGE_CLOSED` while the Bridge drains, and return false at a limit. */
  enqueue(task: Queued): boolean;
  admitTask(): boolean;
  start<Kind extends JobKind>(kind: Kind, job: Job<JobInputs[Kind]>): boolean;
  /** The child has dealt with the command by the time this returns. One that is gone gets nothing. */
  command(id: string, command: UserEvent | CopyCommand): void;
  dequeue(id: string): void;
  tidy(): void;
  /** Whether the child is queued or has an actor, which it does until its cleanup is over. */
  isLive(id: string): boolean;
  /** Resolves when the children have cleaned up, or the drain limit has passed. */
  stop(): Promise<void>;
}

export function startSupervisor(
  input: SupervisorInput,
  options: Pick<ActorOptions<typeof supervisorMachine>, 'inspect' | 'clock'>,
): Supervisor {
  const ports: SupervisorPorts = {
    ...input.ports,
    // Later, so that the supervisor is free to answer at once the events that these send it.
    handle: (request) => queueMicrotask(() => input.ports.handle(request)),
    giveTurns: (ids) => queueMicrotask(() => input.ports.giveTurns(ids)),
    tidy: (isFirst) => queueMicrotask(() => input.ports.tidy(isFirst)),
  };
  const actor = createActor(supervisorMachine, { ...options, input: { ...input, ports } }).start();
  const stopped = toPromise(actor);

  /** An actor that has stopped hears no event, so the refusal is given here. */
  function send(event: SupervisorEvent): void {
    if (actor.getSnapshot().status === 'active') actor.send(event);
    else if ('refuse' in event) event.refuse('closed');
  }

  function ask(question: (asker: Asker) => SupervisorEvent): boolean {
    const refusals: Refusal[] = [];
    send(question({ refuse: (refusal) => refusals.push(refusal) }));
    if (refusals.includes('closed')) throw bridgeClosed();
    return refusals.length === 0;
  }

  return {
    request: (method, params, signal) =>
      new Promise((reply, reject) => {
        const refuse = (): void => reject(bridgeClosed());
        send({ type: `request.${method}`, method, params, signal, reply, refuse } as Request);
      }),
    enqueue: (task) => ask((asker) => ({ ...asker, type: 'queue.add', task })),
    dequeue: (id) => send({ type: 'queue.remove', id }),
    tidy: () => send({ type: 'tidy' }),
    admitTask: () => ask((asker) => ({ ...asker, type: 'task.admit' })),
    start: (kind, job) =>
      ask((asker) => ({ ...asker, type: `${kind}.start`, kind, job }) as StartEvent),
    command: (id, command) => send({ type: 'child.command', id, command }),
    isLive(id) {
      const { children, queue } = actor.getSnapshot().context;
      return [...children, ...queue].some((child) => child.id === id);
    },
    async stop() {
      send({ type: 'shutdown' });
      await stopped;
    },
  };
}

export const bridgeClosed = (): ServerFsError =>
  new ServerFsError('BRIDGE_CLOSED', 'the Bridge is shutting down. Try again once it is back.');
