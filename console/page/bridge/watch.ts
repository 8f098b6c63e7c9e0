import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../contract/errors.js';
import type { ActorReport, Inspection } from '../../../contract/inspection.js';
import { ask, LoggedOut } from './server.js';

export interface BridgeState {
  /** The last one that the Bridge sent. */
  readonly inspection?: Inspection;
  /** Why the Bridge cannot be read now. */
  readonly trouble?: string;
  readonly isLoggedOut?: boolean;
  /** Counts the inspections. About one comes each second, and none while the tab is hidden. */
  readonly round: number;
  /** The last round in which the tasks may have changed, as when an actor had moved. */
  readonly changedIn: number;
}

const UNKNOWN: BridgeState = { round: 0, changedIn: 0 };

export const BridgeContext = createContext(UNKNOWN);

export const useBridge = (): BridgeState => useContext(BridgeContext);

export const childrenOf = (inspection: Inspection | undefined): ActorReport[] =>
  inspection?.children ?? [];

/** Watches the Bridge for as long as the tab is in view. */
export function useBridgeWatch(): BridgeState {
  const [state, setState] = useState(UNKNOWN);
  useEffect(() => {
    let watching = new AbortController();
    function restart(): void {
      watching.abort();
      watching = new AbortController();
      if (!document.hidden) void watch(setState, watching.signal);
    }
    document.addEventListener('visibilitychange', restart);
    restart();
  }, []);
  return state;
}

/** Short, since a Bridge that has frozen is found out only when a wait overruns. */
const WAIT_SECONDS = 1;
/** Longer than the console waits for the Bridge, so it runs out only if the console is silent. */
const CONSOLE_LIMIT_MS = 10_000;
/** A busy Bridge is read a few times a second, however often its actors move. */
const REST_MS = 200;
const RETRY_MS = 1500;
/** A task also changes while no actor moves, as when the chat edits its copy. */
const MAX_QUIET_ROUNDS = 5;

async function watch(
  update: (change: (state: BridgeState) => BridgeState) => void,
  stop: AbortSignal,
): Promise<void> {
  let last: Inspection | undefined;
  while (!stop.aborted) {
    const params = { after_version: last?.version, wait_seconds: WAIT_SECONDS };
    const signal = AbortSignal.any([stop, AbortSignal.timeout(CONSOLE_LIMIT_MS)]);
    try {
      const inspection = await ask('bridge.inspect', params, signal);
      const isSame = inspection.version === last?.version && inspection.pid === last.pid;
      update(({ round, changedIn }) => ({
        inspection,
        round: round + 1,
        changedIn: isSame && round - changedIn < MAX_QUIET_ROUNDS ? changedIn : round + 1,
      }));
      last = inspection;
    } catch (error) {
      if (error instanceof LoggedOut) return update(() => ({ ...UNKNOWN, isLoggedOut: true }));
      if (!stop.aborted) update((state) => ({ ...state, trouble: messageOf(error) }));
      last = undefined;
    }
    await new Promise((resolve) => setTimeout(resolve, last ? REST_MS : RETRY_MS));
  }
}
