import type { Socket } from 'node:net';
import {
  assertSameWorkdirs,
  lacksCopies,
  readOwner,
  stricterWorkdirs,
} from '../../bridge/ownership.js';
import { dial } from '../../bridge/socket/address.js';
import { connectBridge } from '../../bridge/socket/client.js';
import type { RunningBridge } from '../../contract/bridge.js';
import type { Log } from '../../contract/log.js';
import type { BridgeSettings } from '../../settings/settings.js';

/** Long enough for a listing of models followed by advice on them. */
const CALL_TIMEOUT_MS = 60_000;

/**
 * Uses the Bridge of the process that owns the state folder, and calls `onGone` when it goes away.
 * `undefined` if that process is not listening, as when it is starting or has just died.
 */
export async function joinBridge(
  settings: BridgeSettings,
  log: Log,
  onGone: () => void,
): Promise<RunningBridge | undefined> {
  const announced = readOwner(settings.stateDir);
  if (!announced) return undefined;
  const { socketPath } = announced;
  const left = new AbortController();
  const connection = await dial(socketPath, left.signal).catch(() => undefined);
  if (!connection) return undefined;

  // An owner writes its record before it listens, so only now is the record sure to be its own.
  const owner = readOwner(settings.stateDir);
  if (owner?.socketPath !== socketPath) {
    connection.destroy();
    return undefined;
  }
  try {
    assertSameWorkdirs(owner, settings);
  } catch (error) {
    connection.destroy();
    throw error;
  }
  log.info('bridge_joined', { owner_pid: owner.pid });
  const workdirs = stricterWorkdirs(owner, settings);
  if (workdirs.length > 0) log.warn('bridge_allows_less', { owner_pid: owner.pid, workdirs });
  if (lacksCopies(owner, settings)) log.warn('bridge_makes_no_copies', { owner_pid: owner.pid });

  onHangUp(connection, () => left.signal.aborted || onGone());
  return {
    ...connectBridge({ socketPath, timeoutMs: CALL_TIMEOUT_MS }),
    stop: async () => left.abort(),
  };
}

/** The connection closes when the owner dies. If a reply came first, the owner only refused it. */
function onHangUp(connection: Socket, listener: () => void): void {
  connection.resume().once('close', () => {
    if (connection.bytesRead === 0) listener();
  });
}
