import type { Fault, Outcome, TaskResult } from '../../contract/outcome.js';
import type { RequestKind, Resolution } from '../../contract/requests.js';

export interface QueuedRequest {
  readonly id: string;
  readonly kind: RequestKind;
}

export type ProviderEvent =
  | { type: 'provider.started' }
  | { type: 'provider.active' }
  | { type: 'provider.asked'; request: QueuedRequest }
  | { type: 'provider.withdrew'; requestId: string }
  | { type: 'provider.completed'; result: TaskResult }
  | { type: 'provider.failed'; fault: Fault };

/** `check.broke`: it could not be run, which is nothing that the agent could mend. */
export type CheckEvent =
  { type: 'check.passed' } | { type: 'check.failed' } | { type: 'check.broke'; fault: Fault };

/** A message is on its way, or is `held` until the agent next starts, or too many are held. */
export type Delivery = Promise<void> | 'held' | 'full';

export type UserEvent =
  | { type: 'answer'; requestId: string; resolution: Resolution }
  | { type: 'message'; text: string; reply: (delivery: Delivery) => void }
  | { type: 'cancel' };

export type TaskEvent = ProviderEvent | CheckEvent | UserEvent | { type: 'shutdown' };

/** Everything that a task does to the world. The machine decides when; these only do. */
export interface TaskPorts {
  recordStatus(status: 'starting' | 'running'): void;
  recordOutcome(outcome: Outcome): void;
  /** Cleanup is over, so a later Bridge has nothing to do for this task. */
  recordSettled(): void;

  /** Resolves once the copy actor has the private copy ready for this task. */
  enterCopy(): Promise<void>;
  /** Does nothing for a task in no copy. Resolves once a copy that was never ready is gone. */
  leaveCopy(): Promise<void>;

  snapshot(moment: 'before' | 'after', signal: AbortSignal): Promise<void>;
  /** After a check, it goes on in the same session, with that check's output. */
  launchProvider(report: (event: ProviderEvent) => void): void;
  steerProvider(text: string): Promise<void>;
  /** Nobody waits for these, so one that is not delivered leaves a warning. */
  deliverHeld(texts: readonly string[]): void;
  /** Stops listening to it, and refuses its open and later requests. */
  detachProvider(): void;
  closeProvider(): Promise<void>;
  /** Resolves with whether the process tree is proven gone. */
  endProcesses(): Promise<boolean>;
  /** Gives up the Bridge's share. A guard keeps its own until the tree is gone. */
  releaseLease(): void;

  /** Resolves with whether the files differ from those at the last call, or at the start. */
  compareFiles(signal: AbortSignal): Promise<boolean>;
  /** Reports once its processes are gone. `endProcesses` cuts it short. */
  startCheck(report: (event: CheckEvent) => void): void;

  adviseRequest(id: string, signal: AbortSignal): Promise<void>;
  /** Makes it the task's pending request. */
  showRequest(id: string, expiresInMs: number): void;
  resolveRequest(id: string, resolution: Resolution): void;
  withdrawRequest(id: string): void;
  expireRequest(id: string): void;
}

export interface TaskInput {
  readonly id: string;
  /** For the console. */
  readonly runtime: string;
  readonly ports: TaskPorts;
  /** True for as long as the task waits for its private copy. */
  readonly needsCopy: boolean;
  /** 0 for a task with no check. */
  readonly maxRounds: number;
  readonly timeoutMs: number;
  readonly requestTimeoutMs: number;
  readonly idleTimeoutMs: number | undefined;
}

export interface TaskContext extends TaskInput {
  /** The first is being advised on or shown; the others wait their turn. */
  readonly requests: readonly QueuedRequest[];
  readonly heldMessages: readonly string[];
  readonly round: number;
  /** The agent's last answer, which counts only if the check passes. */
  readonly answer: TaskResult | undefined;
  /** The agent changed nothing in this round. */
  readonly isStuck: boolean;
  /** An ending that is recorded only once cleanup has freed the workdir. */
  readonly heldOutcome: Outcome | undefined;
}
