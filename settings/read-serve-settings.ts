import type { Environment } from '../contract/environment.js';
import type { LogFields } from '../contract/log.js';
import { bridgeSettings } from './bridge-settings.js';
import { readEnvironment } from './environment.js';
import { readSwitches, resolveToolGroups } from './features.js';
import type { Flags } from './flags.js';
import { readHistorySettings } from './history.js';
import { type HttpSettings, readHttpSettings } from './http.js';
import { type LogLevel, readLogLevel } from './log-level.js';
import { readOwnersWays } from './owners-ways.js';
import { hostedPaths, remotePaths } from './private-paths.js';
import { readSetting, readSettings } from './read-setting.js';
import type { BridgeSettings, ServerSettings } from './settings.js';
import { SettingsError } from './settings-error.js';
import { startupFields } from './startup-fields.js';
import { FILE_INGRESS, FILE_LIMITS, REMOTE_BRIDGE } from './table/server.js';
import { unknownVariableNotices } from './variables.js';
import { readWorkdirs } from './workdirs.js';

export interface ServeSettings {
  readonly server: ServerSettings;
  /** Absent: stdio. */
  readonly http: HttpSettings | undefined;
  /** Set with `--agents`, or if there is a named command and no remote Bridge to run it. */
  readonly hostedBridge: BridgeSettings | undefined;
  /** With `SERVERFS_AGENT_BRIDGE_ENABLED` and without `--agents`. */
  readonly remoteBridge: { readonly socketPath: string; readonly timeoutMs: number } | undefined;
  readonly stateDir: string;
  readonly logLevel: LogLevel;
  /** Sentences about settings that have no effect. */
  readonly notices: readonly string[];
  /** What the `startup` log event says about these settings. */
  readonly summary: LogFields;
}

/** The settings of `serverfs serve`. Flags win over variables, and variables over `--env-file`. */
export function readServeSettings(flags: Flags, own: Environment = process.env): ServeSettings {
  const env = readEnvironment(flags.envFile, own);
  const hasAgentsFlag = flags.agents !== undefined;
  const remote = readSetting(REMOTE_BRIDGE.enabled, { env }) && !hasAgentsFlag;
  const paths = (remote ? remotePaths : hostedPaths)(flags, env);
  const workdirs = readWorkdirs(flags, env, paths);

  const withAgents = workdirs.find(({ agentMode }) => agentMode !== 'disabled');
  if (withAgents && !hasAgentsFlag && !remote) {
    throw new SettingsError(
      `an AGENT_MODE variable turns agents on in ${withAgents.alias}, but there is no Bridge. Pass --agents, or set SERVERFS_AGENT_BRIDGE_ENABLED=true.`,
    );
  }
  if (hasAgentsFlag && !withAgents)
    throw new SettingsError('--agents needs a workdir. Name a DIR.');
  const hasCommands = workdirs.some(({ commands }) => commands.size > 0);
  if (flags.command?.length && !hasCommands) {
    throw new SettingsError('--command needs a writable workdir. Name a DIR, and pass --write.');
  }
  const hosted = hasAgentsFlag || (hasCommands && !remote);

  const server = {
    workdirs,
    ownersWays: readOwnersWays(flags, env),
    limits: readSettings(FILE_LIMITS, { env }),
    toolGroups: resolveToolGroups(readSwitches(flags, { env }), workdirs),
    history: readHistorySettings(paths.stateDir, { env }),
    fileIngress: readFileIngress(env),
    stateDir: paths.stateDir,
  };
  const timeoutMs = readSetting(REMOTE_BRIDGE.timeoutMs, { env });
  return {
    server,
    http: readHttpSettings(flags, env),
    hostedBridge: hosted ? bridgeSettings(flags, { env }, paths, workdirs) : undefined,
    remoteBridge: remote ? { socketPath: paths.socketPath, timeoutMs } : undefined,
    stateDir: paths.stateDir,
    logLevel: readLogLevel(env),
    notices: unknownVariableNotices(env),
    summary: { ...startupFields(server, flags, env), agent_bridge_enabled: hosted || remote },
  };
}

function readFileIngress(env: Environment): ServerSettings['fileIngress'] {
  const { enabled, ...sidecar } = readSettings(FILE_INGRESS, { env });
  return enabled ? sidecar : undefined;
}
