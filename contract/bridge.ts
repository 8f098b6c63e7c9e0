import type { MethodInput, MethodName, MethodResult } from './methods.js';

/** The Bridge as its callers know it, whether it runs in this process or behind a socket. */
export interface Bridge {
  /**
   * Rejects with a `ServerFsError`. Aborting `signal` ends a wait or a discovery, never a task.
   */
  call<M extends MethodName>(
    method: M,
    params: MethodInput<M>,
    signal?: AbortSignal,
  ): Promise<MethodResult<M>>;
}

/** A Bridge that runs in this process. It validates every call's parameters itself. */
export interface RunningBridge extends Bridge {
  /** Interrupts the tasks, waits for their cleanup and closes the database. Safe to call twice. */
  stop(): Promise<void>;
}
