import { existsSync } from 'node:fs';
import { type Owner, readOwner } from '../../bridge/ownership.js';
import { connectBridge, wasNeverSent } from '../../bridge/socket/client.js';
import type { Bridge } from '../../contract/bridge.js';
import { messageOf, ServerFsError, systemCodeOf } from '../../contract/errors.js';
import { EXAMPLE_RUNTIME } from '../../runtimes/registry.js';
import { readEnvironment } from '../../settings/environment.js';
import type { Flags } from '../../settings/flags.js';
import { standalonePaths } from '../../settings/private-paths.js';
import { readBridgeSettings } from '../../settings/read-bridge-settings.js';

const TIMEOUT_MS = 30_000;

export interface BridgeLocation {
  readonly stateDir: string;
  readonly socketPath: string;
  /** Taken from the Bridge that runs there or last did, else from `--config`. May be empty. */
  readonly workdirs: Owner['workdirs'];
}

/** Works out the Bridge's paths from the flags and the environment. It need not be running. */
export function findBridge(flags: Flags): BridgeLocation {
  const configured = configuredLocation(flags);
  const owner = readOwner(configured.stateDir);
  // The owner's record is used, unless the settings point at the socket of some other Bridge.
  const isElsewhere =
    owner?.socketPath !== configured.socketPath && existsSync(configured.socketPath);
  const { socketPath, workdirs } = owner && !isElsewhere ? owner : configured;
  return { stateDir: configured.stateDir, socketPath, workdirs };
}

/** A client for the person at the server, who is told how to start a Bridge if there is none. */
export function reachBridge({ socketPath }: Pick<BridgeLocation, 'socketPath'>): Bridge {
  const bridge = connectBridge({ socketPath, timeoutMs: TIMEOUT_MS });
  return {
    call: (method, params, signal) =>
      bridge.call(method, params, signal).catch((error: unknown) => {
        throw wasNeverSent(error) ? unreachable(socketPath, error.cause) : error;
      }),
  };
}

function configuredLocation(flags: Flags): BridgeLocation {
  if (flags.config !== undefined) return readBridgeSettings(flags).bridge;
  return { ...standalonePaths(flags, readEnvironment(flags.envFile)), workdirs: [] };
}

function unreachable(socketPath: string, cause: unknown): ServerFsError {
  const code = systemCodeOf(cause);
  return new ServerFsError(
    'AGENT_BRIDGE_UNAVAILABLE',
    code === 'ENOENT' || code === 'ECONNREFUSED'
      ? `no Bridge is running at ${socketPath}. Start one with \`serverfs bridge\` or \`serverfs DIR --agents ${EXAMPLE_RUNTIME}\`, or name another with --state-dir, --env-file or --config.`
      : `${socketPath} cannot be reached (${code ?? messageOf(cause)}). Run this as the Bridge's user.`,
    { cause },
  );
}
