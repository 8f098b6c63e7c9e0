import { setTimeout as sleep } from 'node:timers/promises';
import { wasNeverSent } from '../../bridge/socket/client.js';
import type { RunningBridge } from '../../contract/bridge.js';
import { messageOf, ServerFsError } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { hostBridge } from './host-bridge.js';
import { joinBridge } from './join-bridge.js';

const RETRY_MS = 50;
const MAX_ATTEMPTS = 300;

/**
 * The one Bridge of the state folder: hosted here, or else used over the socket of the process
 * that hosts it. When that process goes away, this one takes over or joins the one that did.
 */
export async function shareBridge(settings: BridgeSettings, log: Log): Promise<RunningBridge> {
  let stopped = false;
  let current = attach();

  async function attach(): Promise<RunningBridge> {
    // An owner holds the folder for a moment before it listens, and after.
    for (let attempt = 0; attempt < MAX_ATTEMPTS && !stopped; attempt++) {
      const bridge =
        (await hostBridge(settings, log)) ??
        (await joinBridge(settings, log, () => void replace(current)));
      if (bridge) return bridge;
      await sleep(RETRY_MS);
    }
    throw new ServerFsError(
      'STATE_UNUSABLE',
      `another process owns ${settings.stateDir} but does not listen on its socket. Stop it, or give this server a folder of its own with --state-dir.`,
    );
  }

  /** However many callers notice the same loss, there is one attempt to make it good. */
  function replace(lost: Promise<RunningBridge>): Promise<RunningBridge> {
    if (current === lost && !stopped) {
      current = leave(lost).then(attach).catch(throwTakeoverFailure);
      // The next call hears of a failure, and tries again.
      current.catch(() => {});
    }
    return current;
  }

  function throwTakeoverFailure(cause: unknown): never {
    if (!stopped) log.error('bridge_takeover_failed', { error: messageOf(cause) });
    throw new ServerFsError(
      'AGENT_BRIDGE_UNAVAILABLE',
      'the Agent Bridge went away and this server could not take over. Ask the person at the server to run `serverfs doctor`.',
      { cause },
    );
  }

  await current;
  return {
    async call(method, params, signal) {
      const used = current;
      const bridge = await used.catch(() => undefined);
      try {
        if (bridge) return await bridge.call(method, params, signal);
      } catch (error) {
        // A call that reached the old owner may have been carried out, so it is never repeated.
        if (!wasNeverSent(error)) throw error;
      }
      return (await replace(used)).call(method, params, signal);
    },
    stop() {
      stopped = true;
      return leave(current);
    },
  };
}

const leave = (attached: Promise<RunningBridge>): Promise<void> =>
  attached.then(
    (bridge) => bridge.stop(),
    () => {},
  );
