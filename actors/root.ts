import type { MethodName, MethodParams, MethodResult } from '../contract/methods.js';
import type { Services } from './services.js';
import type { StateHistory } from './state-history.js';
import type { Supervisor } from './supervisor.js';
import type { Waits } from './waits.js';

/** What a handler has to work with. */
export interface Root extends Services {
  readonly supervisor: Supervisor;
  readonly waits: Waits;
  readonly states: StateHistory;
}

export type Handler<M extends MethodName> = (
  root: Root,
  params: MethodParams<M>,
  signal: AbortSignal | undefined,
) => MethodResult<M> | Promise<MethodResult<M>>;

/** Inside the 30 seconds that a caller on the socket allows by default. */
const CLEANUP_WAIT_SECONDS = 20;

export const waitForCleanup = (root: Root, id: string, signal?: AbortSignal): Promise<void> =>
  root.waits.until(id, () => !root.supervisor.isLive(id), CLEANUP_WAIT_SECONDS, signal);

/**
 * Waits until one of the tasks asks or has ended. A cancelled task has its status before its cleanup
 * is over, but the wait ends after, so that the caller's next step finds the workdir free.
 */
export function waitForAny(
  { supervisor, store, waits }: Root,
  ids: readonly string[],
  seconds: number,
  signal: AbortSignal | undefined,
): Promise<void> {
  const needsCaller = (id: string): boolean =>
    !supervisor.isLive(id) || Boolean(store.tasks.standingOf(id)?.pending_request_id);
  return waits.until(ids, () => ids.some(needsCaller), seconds, signal);
}
