import type { MethodName, MethodParams, MethodResult } from '../../contract/methods.js';
import type { CopyCommand, CopyInput } from '../copy/types.js';
import type { DiscoveryInput } from '../discovery-machine.js';
import type { RecoveryPorts } from '../recovery-machine.js';
import type { TaskInput, UserEvent } from '../task/types.js';
import type { UndoInput } from '../undo-machine.js';

/** A child's id, and the means to free what it holds if its own actor cannot. */
export interface Recoverable {
  readonly id: string;
  readonly recovery: RecoveryPorts;
}

export interface Job<Input> extends Recoverable {
  readonly input: Input;
}

/** The kinds of child that a request can start, and the input of each one's machine. */
export interface JobInputs {
  readonly task: TaskInput;
  readonly copy: CopyInput;
  readonly discovery: DiscoveryInput;
  readonly undo: UndoInput;
  readonly probe: DiscoveryInput;
}

export type JobKind = keyof JobInputs;

export interface Child extends Recoverable {
  readonly kind: JobKind | 'recovery';
  /**
   * A later child reuses it. XState caches every event type that it has seen, and the type of an
   * actor's last event holds this id, so ids that never repeat would fill the memory.
   */
  readonly actorId: string;
}

/** The output of a child's machine. */
export type ChildOutcome = { readonly status: string; readonly error?: unknown };

export type Refusal = 'closed' | 'atLimit';

/** The sender of an event that the supervisor may turn down. */
export interface Asker {
  readonly refuse: (refusal: Refusal) => void;
}

/** A call to the Bridge, from an MCP tool or from the socket. It names no handler. */
export interface Request<M extends MethodName = MethodName> extends Asker {
  readonly type: `request.${M}`;
  readonly method: M;
  readonly params: MethodParams<M>;
  readonly signal: AbortSignal | undefined;
  reply(result: Promise<MethodResult<M>>): void;
}

/** A task that is stored, and has no actor yet. */
export interface Queued {
  readonly id: string;
  /** It gets no turn while any of these tasks is queued or has an actor. */
  readonly follows: readonly string[];
}

export type StartEvent<Kind extends JobKind = JobKind> = {
  [K in Kind]: Asker & {
    readonly type: `${K}.start`;
    readonly kind: K;
    readonly job: Job<JobInputs[K]>;
  };
}[Kind];

export type SupervisorEvent =
  | Request
  | StartEvent
  /** Asks whether a task could start, since it must be stored before it does. */
  | (Asker & { type: 'task.admit' })
  | (Asker & { type: 'queue.add'; task: Queued })
  /** The task has ended without ever starting. */
  | { type: 'queue.remove'; id: string }
  | { type: 'queue.retry' }
  | { type: 'tidy' }
  | { type: 'child.command'; id: string; command: UserEvent | CopyCommand }
  | { type: 'shutdown' }
  | { type: `xstate.done.actor.${string}`; actorId: string; output?: ChildOutcome }
  | { type: `xstate.error.actor.${string}`; actorId: string; error: unknown };

export interface SupervisorPorts {
  /** Runs the handler of the request's method. */
  handle(request: Request): void;
  /** Each task in turn is started, or ended with a cause, or stays in the queue. */
  giveTurns(ids: readonly string[]): void;
  /** Removes what is past retention, and at the first time finishes what an earlier Bridge left. */
  tidy(isFirst: boolean): void;
  /** It also tells of a task that leaves the queue unstarted. */
  childGone(id: string, outcome?: ChildOutcome): void;
  childCrashed(id: string, error: unknown): void;
}

export interface SupervisorInput {
  readonly ports: SupervisorPorts;
  readonly maxTasks: number;
  readonly maxDiscoveries: number;
  readonly maxQueued: number;
  /** Oldest first. At the start, it is what an earlier Bridge left. */
  readonly queue: readonly Queued[];
  /** The tasks that an earlier Bridge did not finish cleaning up. */
  readonly unsettled: readonly Recoverable[];
}

export interface SupervisorContext extends SupervisorInput {
  readonly children: readonly Child[];
  readonly heldRequests: readonly Request[];
}
