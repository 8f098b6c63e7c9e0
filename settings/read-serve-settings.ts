import type { LogFields } from '../contract/log.js';
import { bridgeNotices, bridgeSettings, readExtras } from './bridge-settings.js';
import { readEnvironment } from './environment.js';
import type { Flags } from './flags.js';
import { type HttpSettings, readHttpSettings } from './http.js';
import { type LogLevel, readLogLevel } from './log-level.js';
import { hostedPaths, remotePaths } from './private-paths.js';
import type { BridgeSettings, Environment, FileLimits, ServerSettings } from './settings.js';
import { SettingsError } from './settings-error.js';
import { startupFields } from './startup-fields.js';
import { boolean, count, readVariable, secondsAsMs, sidecarUrl } from './values.js';
import { type GlobalSuffix, unknownVariableNotices } from './variables.js';
import { readWorkdirs } from './workdirs.js';

export interface ServeSettings {
  readonly server: ServerSettings;
  /** Absent: stdio. */
  readonly http: HttpSettings | undefined;
  /** With `--agents`. */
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

/** Everything that `serverfs serve` is told. Flags win over variables, and those over the file. */
export function readServeSettings(flags: Flags, own: Environment = process.env): ServeSettings {
  const env = readEnvironment(flags.envFile, own);
  const hosted = flags.agents !== undefined;
  const remote = !!readVariable(env, 'SERVERFS_AGENT_BRIDGE_ENABLED', boolean) && !hosted;
  const paths = (remote ? remotePaths : hostedPaths)(flags, env);
  const workdirs = readWorkdirs(flags, env, paths);

  const withAgents = workdirs.find(({ agentMode }) => agentMode !== 'disabled');
  if (withAgents && !hosted && !remote) {
    throw new SettingsError(
      `an AGENT_MODE variable turns agents on in ${withAgents.alias}, but there is no Bridge. Pass --agents, or set SERVERFS_AGENT_BRIDGE_ENABLED=true.`,
    );
  }
  if (hosted && !withAgents) throw new SettingsError('--agents needs a workdir. Name a DIR.');

  const server = {
    workdirs,
    limits: readFileLimits(env),
    extras: readExtras(flags, env) ?? false,
    fileIngress: readFileIngress(env),
    lockDir: hosted || remote ? paths.lockDir : undefined,
  };
  const timeoutMs =
    readVariable(env, 'SERVERFS_AGENT_BRIDGE_TIMEOUT_SECONDS', secondsAsMs) ?? 30_000;
  return {
    server,
    http: readHttpSettings(flags, env),
    hostedBridge: hosted ? bridgeSettings(flags, env, paths, workdirs) : undefined,
    remoteBridge: remote ? { socketPath: paths.socketPath, timeoutMs } : undefined,
    stateDir: paths.stateDir,
    logLevel: readLogLevel(env),
    notices: hosted ? bridgeNotices(env) : unknownVariableNotices(env),
    summary: startupFields(server, flags, env),
  };
}

function readFileLimits(env: Environment): FileLimits {
  const limit = (name: GlobalSuffix): number | undefined =>
    readVariable(env, `SERVERFS_${name}`, count);
  return {
    defaultListLimit: limit('DEFAULT_LIST_LIMIT') ?? 100,
    maxListEntries: limit('MAX_LIST_ENTRIES') ?? 500,
    defaultSearchResults: limit('DEFAULT_SEARCH_RESULTS') ?? 50,
    maxSearchResults: limit('MAX_SEARCH_RESULTS') ?? 100,
    maxWalkEntries: limit('MAX_WALK_ENTRIES') ?? 200_000,
    searchTimeoutMs: readVariable(env, 'SERVERFS_SEARCH_TIMEOUT_SECONDS', secondsAsMs) ?? 15_000,
    searchMaxFileBytes: limit('SEARCH_MAX_FILE_BYTES') ?? 52_428_800,
    maxEditsPerCall: limit('MAX_EDITS_PER_CALL') ?? 50,
  };
}

function readFileIngress(env: Environment): ServerSettings['fileIngress'] {
  const sidecar = {
    url:
      readVariable(env, 'SERVERFS_FILE_INGRESS_URL', sidecarUrl) ??
      'http://serverfs-file-ingress:8081',
    timeoutMs: readVariable(env, 'SERVERFS_FILE_INGRESS_TIMEOUT_SECONDS', secondsAsMs) ?? 30_000,
  };
  return readVariable(env, 'SERVERFS_FILE_INGRESS_ENABLED', boolean) ? sidecar : undefined;
}
