import type { MethodName } from '../../contract/methods.js';
import type { CopyCommand, CopyInput } from '../copy/types.js';
import type { DiscoveryInput } from '../discovery-machine.js';
import type { ProbeInput } from '../probe-machine.js';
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
  readonly probe: ProbeInput;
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

export type Refusal = 'closed' | 'atLimit';

/** The sender of an event that the supervisor may turn down. */
export interface Asker {
  readonly refuse: (refusal: Refusal) => void;
}

/** A call to the Bridge, from an MCP tool or from the socket. */
export interface Request extends Asker {
  readonly type: `request.${MethodName}`;
  /** It has an idempotency key, so the task that it asks for may exist already. */
  readonly mayBeRetry: boolean;
  /** Starts the method's handler, in a later microtask. */
  readonly runHandler: () => void;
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
  | { type: 'child.command'; id: string; command: UserEvent | CopyCommand }
  | { type: 'shutdown' }
  | { type: `xstate.done.actor.${string}`; actorId: string }
  | { type: `xstate.error.actor.${string}`; actorId: string; error: unknown };

export interface SupervisorPorts {
  childStarted(id: string): void;
  childCrashed(id: string, error: unknown): void;
  childGone(id: string): void;
}

export interface SupervisorInput {
  readonly ports: SupervisorPorts;
  readonly maxTasks: number;
  readonly maxDiscoveries: number;
  /** The tasks that an earlier Bridge did not finish cleaning up. */
  readonly unsettled: readonly Recoverable[];
}

export interface SupervisorContext extends SupervisorInput {
  readonly children: readonly Child[];
  readonly heldRequests: readonly Request[];
}
