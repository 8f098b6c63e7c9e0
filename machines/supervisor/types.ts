import type { DiscoveryInput } from '../discovery-machine.js';
import type { RecoveryPorts } from '../recovery-machine.js';
import type { TaskInput, UserEvent } from '../task/types.js';

/** A child's id, and the means to free what it holds if its own actor cannot. */
export interface Recoverable {
  readonly id: string;
  readonly recovery: RecoveryPorts;
}

export interface Job<Input> extends Recoverable {
  readonly input: Input;
}

export interface Child extends Recoverable {
  readonly kind: 'task' | 'discovery' | 'recovery';
  /**
   * Its actor's id, which a later child reuses. XState keeps a cache entry for every event type that
   * it has seen, and the type of an actor's last event has its id in it.
   */
  readonly seat: string;
}

export type SupervisorEvent =
  /** Any request to the Bridge. It is carried out once `proceed` is called. */
  | { type: 'call'; proceed: () => void }
  | { type: 'task.start'; job: Job<TaskInput> }
  | { type: 'discovery.start'; job: Job<DiscoveryInput> }
  | { type: 'child.command'; id: string; command: UserEvent }
  | { type: 'shutdown' }
  | { type: `xstate.done.actor.${string}`; actorId: string }
  | { type: `xstate.error.actor.${string}`; actorId: string; error: unknown };

export interface SupervisorPorts {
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
  readonly heldCalls: readonly (() => void)[];
}
