import type { Fault } from '../../contract/outcome.js';

/** How an order ended. `failed` has the error of the step that failed. */
export type Answer =
  | { readonly status: 'done' | 'busy' | 'discarded' | 'shutDown' }
  | { readonly status: 'timedOut'; readonly fault: Fault }
  | { readonly status: 'failed'; readonly error: unknown };

export interface Order {
  /** The caller knows that the copy may be discarded, and wants its work all the same. */
  readonly takesDiscarded?: boolean;
  /** The caller's own part: a first task's set-up, or the merge and the writes of an apply. */
  run?(signal: AbortSignal): Promise<unknown>;
  /** Called once. A refusal comes before the order's `send` has returned. */
  answer(answer: Answer): void;
}

export type OrderType = 'enter' | 'apply' | 'discard' | 'expire';

export type CopyCommand =
  | { readonly type: OrderType; readonly order: Order }
  /** From the task that entered, whose processes have ended. */
  | { readonly type: 'leave' };

export type CopyEvent = CopyCommand | { readonly type: 'shutdown' };

/** Everything that is done to a private copy. The machine decides when; these only do. */
export interface CopyPorts {
  /** Never waits: it throws if the copy is in use. A task that enters brings its own lease. */
  takeLease(): void;
  releaseLease(): void;
  fill(signal: AbortSignal): Promise<void>;
  /** Puts back what `pack` removed. */
  restore(signal: AbortSignal): Promise<void>;
  /** Resolves once no step that was aborted is still writing. */
  waitForWrites(): Promise<unknown>;
  record(state: 'ready' | 'discarded'): void;
  /** Frees the disk of whatever can be put back. */
  pack(signal: AbortSignal): Promise<void>;
  /** Whether the copy has work that the workdir lacks. It starts the retention time again if so. */
  holdsWork(signal: AbortSignal): Promise<boolean>;
  remove(): Promise<void>;
}

export interface CopyInput {
  readonly id: string;
  /** Its order and its first task, for the console. */
  readonly subject: string;
  readonly ports: CopyPorts;
  /** `planned` has yet to be filled. `spent` was never ready, or is partly removed. */
  readonly standing: 'planned' | 'ready' | 'discarded' | 'spent';
}

export interface CopyContext extends CopyInput {
  /** The order in hand, until it is answered. */
  readonly order: Order | undefined;
  readonly failedRemovals: number;
}
