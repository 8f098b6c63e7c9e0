import { startGuard, type WaitingGuard } from './start-guard.js';

/**
 * Keeps at most one guard started ahead of need, since its start takes as long as a short task.
 * Each guard is handed out once: one that ran two programs could not tell whose orphan it has.
 */
export interface SpareGuard {
  /** The spare, or else a new guard. When that one has ended, another spare is started. */
  readonly take: () => WaitingGuard;
  /** Dismisses the spare, and starts no other. */
  close(): void;
}

/** Starting a process holds up this one, so the reply to the work that just ended goes first. */
const START_DELAY_MS = 20;
export const IDLE_LIMIT_MS = 5 * 60_000;

export function createSpareGuard(): SpareGuard {
  let spare: WaitingGuard | undefined;
  let timer: NodeJS.Timeout | undefined;
  let isClosed = false;

  function after(delayMs: number, action: () => void): void {
    clearTimeout(timer);
    timer = setTimeout(action, delayMs).unref();
  }

  function remove(): WaitingGuard | undefined {
    const removed = spare;
    spare = undefined;
    clearTimeout(timer);
    return removed;
  }

  const dismiss = (): void => remove()?.dismiss();

  function start(): void {
    try {
      const started = startGuard();
      spare = started;
      after(IDLE_LIMIT_MS, dismiss);
      void started.gone.then(() => spare === started && dismiss());
    } catch {
      // The next `take` tries again, and its caller hears the cause.
    }
  }

  return {
    take() {
      const guard = remove() ?? startGuard();
      void guard.gone.then(() => !isClosed && !spare && after(START_DELAY_MS, start));
      return guard;
    },
    close() {
      isClosed = true;
      dismiss();
    },
  };
}
