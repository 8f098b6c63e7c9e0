import type { Environment } from '../../contract/environment.js';
import { readEnvironment } from '../../settings/environment.js';
import type { Flags } from '../../settings/flags.js';
import { readIngressSettings } from '../../settings/ingress.js';
import { readBridgeSettings } from '../../settings/read-bridge-settings.js';
import { readServeSettings } from '../../settings/read-serve-settings.js';
import { readSettings } from '../../settings/read-setting.js';
import type { AgentWorkdir, BridgeSettings } from '../../settings/settings.js';
import { FOR_OTHERS } from '../../settings/table/others.js';

export interface Account {
  readonly uid: number;
  readonly gid: number;
}

export interface Setup {
  readonly workdirs: readonly AgentWorkdir[];
  readonly notices: readonly string[];
  /** The user that Compose runs the server as, if the settings name one. */
  readonly container: Account | undefined;
  readonly agents: Agents | undefined;
}

/** `hosted` and `standalone` describe a Bridge to start here; `remote` only says where one is. */
export type Agents =
  { readonly kind: 'hosted' | 'standalone'; readonly settings: BridgeSettings } | RemoteAgents;

export interface RemoteAgents {
  readonly kind: 'remote';
  readonly socketPath: string;
  /** The server's state folder. The Bridge may have another. */
  readonly stateDir: string;
}

/** Reads the settings as `serve` or `bridge` would, whichever of them the flags are for. */
export function readSetup(flags: Flags): Setup {
  const env = readEnvironment(flags.envFile);
  const container = readContainerAccount(env);
  const { bridge: settings, notices } = readBridgeSettings(flags);
  const standalone = { kind: 'standalone', settings } as const;
  if (flags.config !== undefined) {
    return { workdirs: settings.workdirs, notices, container, agents: standalone };
  }

  // In a `.env` for Compose the switch is missing: compose.agent.yml sets it for the server.
  const isForCompose =
    flags.agents === undefined &&
    !env.SERVERFS_AGENT_BRIDGE_ENABLED?.trim() &&
    Object.keys(settings.runtimes).length > 0;
  const switched = isForCompose ? { SERVERFS_AGENT_BRIDGE_ENABLED: 'true' } : {};
  const { server, hostedBridge, remoteBridge, stateDir } = readServeSettings(flags, {
    ...process.env,
    ...switched,
  });
  // The sidecar reads the same file, and would refuse it only when it starts.
  if (server.fileIngress) readIngressSettings(env);
  const setup = { workdirs: server.workdirs, notices, container };
  if (isForCompose) return { ...setup, agents: standalone };
  if (hostedBridge) return { ...setup, agents: { kind: 'hosted', settings: hostedBridge } };
  if (!remoteBridge) return { ...setup, agents: undefined };
  const paths = { socketPath: remoteBridge.socketPath, stateDir };
  return { ...setup, agents: { kind: 'remote', ...paths } };
}

function readContainerAccount(env: Environment): Account | undefined {
  const { uid, gid } = readSettings(FOR_OTHERS, { env });
  return uid === undefined ? undefined : { uid, gid: gid ?? uid };
}
