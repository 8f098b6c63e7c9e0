import { createActor, toPromise, waitFor } from 'xstate';
import { wasNeverSent } from '../../bridge/socket/client.js';
import type { RunningBridge } from '../../contract/bridge.js';
import { messageOf, ServerFsError } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import { stateName } from '../../machines/state-name.js';
import {
  type TakeoverContext,
  type TakeoverFailure,
  takeoverMachine,
} from '../../machines/takeover-machine.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { extendPath } from '../state-history.js';
import { hostBridge } from './host-bridge.js';
import { joinBridge } from './join-bridge.js';
import { createTakeoverPorts } from './takeover-ports.js';

/** With the pause between attempts, an owner has about 15 seconds to start listening. */
const MAX_ATTEMPTS = 300;

/** The one Bridge of the state folder, whichever process hosts it at the time of each call. */
export async function shareBridge(settings: BridgeSettings, log: Log): Promise<RunningBridge> {
  // A failure at start-up is thrown to the caller instead of being logged.
  let hasStarted = false;
  const path: string[] = [];
  const ports = createTakeoverPorts({
    host: () => hostBridge(settings, log, path),
    join: () => joinBridge(settings, log, () => actor.send({ type: 'owner.gone' })),
    reportFailure(failure) {
      if (!hasStarted) return;
      log.error('bridge_takeover_failed', { error: messageOf(toError(failure, settings)) });
    },
  });
  const actor = createActor(takeoverMachine, { input: { ports, maxAttempts: MAX_ATTEMPTS } });
  const afterAttaching = async (): Promise<TakeoverContext> =>
    (await waitFor(actor, (snapshot) => !snapshot.matches('attaching'))).context;

  actor.subscribe(({ value }) => extendPath(path, stateName(value)));
  actor.start();
  const first = await afterAttaching();
  if (first.failure) {
    actor.stop();
    throw toError(first.failure, settings);
  }
  hasStarted = true;

  return {
    async call(method, params, signal) {
      const { bridge } = await afterAttaching();
      try {
        if (bridge) return await bridge.call(method, params, signal);
      } catch (error) {
        // A call that reached the old owner may have been carried out, so it is never repeated.
        if (!wasNeverSent(error)) throw error;
      }
      actor.send(bridge ? { type: 'call.unsent', bridge } : { type: 'call.waiting' });
      const next = await afterAttaching();
      if (next.bridge) return next.bridge.call(method, params, signal);
      throw new ServerFsError(
        'AGENT_BRIDGE_UNAVAILABLE',
        'the Agent Bridge went away and this server could not take over. Ask the person at the server to run `serverfs doctor`.',
        { cause: next.failure && toError(next.failure, settings) },
      );
    },
    async stop() {
      actor.send({ type: 'shutdown' });
      await toPromise(actor);
      const { failure } = actor.getSnapshot().context;
      if (failure?.reason === 'threw') throw failure.error;
      if (failure) log.error('bridge_stop_timed_out');
    },
  };
}

function toError(failure: TakeoverFailure, { stateDir }: BridgeSettings): unknown {
  if (failure.reason === 'threw') return failure.error;
  return new ServerFsError(
    'STATE_UNUSABLE',
    failure.reason === 'ownerSilent'
      ? `another process owns ${stateDir} but does not listen on its socket. Stop it, or give this server a folder of its own with --state-dir.`
      : `starting or joining the Bridge of ${stateDir} took too long. Run \`serverfs doctor\`.`,
  );
}
