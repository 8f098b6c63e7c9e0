import type { Environment } from '../../contract/environment.js';
import { readEnvironment } from '../../settings/environment.js';
import type { Flags } from '../../settings/flags.js';
import { readIngressSettings } from '../../settings/ingress.js';
import { resolvePath } from '../../settings/paths.js';
import { readBridgeSettings } from '../../settings/read-bridge-settings.js';
import { readServeSettings, type ServeSettings } from '../../settings/read-serve-settings.js';
import { readSettings } from '../../settings/read-setting.js';
import type { AgentWorkdir, BridgeSettings } from '../../settings/settings.js';
import { FOR_OTHERS } from '../../settings/table/others.js';
import { settingsFileOfInit } from '../find-settings.js';
import { readEarlier } from '../init/installed.js';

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
  /** Absent with `--config`, which describes only a Bridge. */
  readonly serve?: ServeSettings;
  /** Whether these are the settings that `init` wrote, whose services must be running. */
  readonly isOfInit?: boolean;
}

export interface DoctorFlags extends Flags {
  readonly json?: boolean;
  /** Set by `init`, whose services have yet to be started with these settings. */
  readonly isBeforeStart?: boolean;
}

export interface Agents {
  /** A `service` must be running. So must a `remote` Bridge, whose own settings are not known here. */
  readonly kind: 'hosted' | 'standalone' | 'service' | 'remote';
  readonly settings: BridgeSettings;
}

/** Reads the settings as `serve` or `bridge` would, whichever of them the flags are for. */
export function readSetup(typed: DoctorFlags): Setup {
  const ofInit = flagsOfInit(typed);
  const flags = { ...ofInit, ...typed };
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
  const serve = readServeSettings(flags, { ...process.env, ...switched });
  const { server, hostedBridge, remoteBridge } = serve;
  // The sidecar reads the same file, and would refuse it only when it starts.
  if (server.fileIngress) readIngressSettings(env);
  const setup = { workdirs: server.workdirs, notices, container, serve, isOfInit: !!ofInit };
  if (isForCompose) return { ...setup, agents: standalone };
  if (hostedBridge) return { ...setup, agents: { kind: 'hosted', settings: hostedBridge } };
  if (!remoteBridge) return { ...setup, agents: undefined };
  if (ofInit) {
    return { ...setup, agents: { kind: flags.isBeforeStart ? 'hosted' : 'service', settings } };
  }
  const { socketPath } = remoteBridge;
  return { ...setup, agents: { kind: 'remote', settings: { ...settings, socketPath } } };
}

/** The flags with which the unit, or the local client, starts the server that `init` set up. */
function flagsOfInit({ envFile, config, dirs = [] }: Flags): Flags | undefined {
  const file = settingsFileOfInit();
  const isNamed = envFile !== undefined && resolvePath(envFile, process.env) === file;
  const answers =
    isNamed && config === undefined && dirs.length === 0 && readEarlier(file)?.answers;
  if (!answers) return undefined;
  if (answers.connect !== 'local') return { http: String(answers.port) };
  return { agents: answers.agents.join(',') || undefined };
}

function readContainerAccount(env: Environment): Account | undefined {
  const { uid, gid } = readSettings(FOR_OTHERS, { env });
  return uid === undefined ? undefined : { uid, gid: gid ?? uid };
}
