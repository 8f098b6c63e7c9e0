import { DEFAULT_TASK_LIMITS, type TaskLimits } from '../contract/limits.js';
import type { RuntimeName } from '../contract/runtimes.js';
import type { BridgeConfig } from './bridge-config.js';
import { environmentForAgents } from './environment.js';
import type { Flags } from './flags.js';
import type { PrivatePaths } from './reserved-paths.js';
import { type RuntimeConfig, readRuntimes } from './runtimes.js';
import type { AgentWorkdir, BridgeSettings, Environment } from './settings.js';
import {
  apiKey,
  boolean,
  count,
  httpUrl,
  MAX_TIMER_SECONDS,
  readVariable,
  wholeNumber,
} from './values.js';
import { unknownVariableNotices } from './variables.js';

/** Flags win over variables, and variables over the JSON config, if there is one. */
export function bridgeSettings(
  flags: Flags,
  env: Environment,
  { stateDir, socketPath, lockDir }: PrivatePaths,
  workdirs: readonly AgentWorkdir[],
  config?: BridgeConfig,
): BridgeSettings {
  const peer = (name: 'UID' | 'GID'): number | undefined =>
    readVariable(env, `SERVERFS_AGENT_PEER_${name}`, wholeNumber(0));
  const jevKey = readVariable(env, 'SERVERFS_JEV_API_KEY', apiKey) ?? config?.jev?.api_key;
  const baseUrl = readVariable(env, 'SERVERFS_JEV_BASE_URL', httpUrl) ?? 'https://api.typesafe.ai';
  return {
    stateDir,
    socketPath,
    lockDir,
    allowedPeerUid: peer('UID') ?? config?.allowed_peer_uid ?? undefined,
    allowedPeerGid: peer('GID') ?? config?.allowed_peer_gid ?? undefined,
    workdirs,
    limits: readTaskLimits(env, { ...DEFAULT_TASK_LIMITS, ...config?.limits }),
    extras: readExtras(flags, env) ?? config?.extra_tools ?? false,
    runtimes: readRuntimes(env, config ? enabledIn(config) : listedBy(workdirs)),
    jev: jevKey ? { apiKey: jevKey, baseUrl } : undefined,
    agentEnv: environmentForAgents(env),
  };
}

export const readExtras = (flags: Flags, env: Environment): boolean | undefined =>
  flags.extras || readVariable(env, 'SERVERFS_EXTRA_TOOLS', boolean);

/** Unknown variables, and settings of the Python ServerFS that no longer do anything. */
export function bridgeNotices(env: Environment, config?: BridgeConfig): string[] {
  const noDaemon = 'has no effect: each task starts its own Codex process.';
  return [
    ...unknownVariableNotices(env),
    readVariable(env, 'SERVERFS_CODEX_AUTOSTART', boolean) &&
      `SERVERFS_CODEX_AUTOSTART ${noDaemon}`,
    config?.codex?.autostart && `codex.autostart ${noDaemon}`,
    config?.enable_fake_runtime && 'enable_fake_runtime has no effect: there is no fake runtime.',
  ].filter((notice) => typeof notice === 'string');
}

type Enabled = Partial<Record<RuntimeName, RuntimeConfig>>;

const listedBy = (workdirs: readonly AgentWorkdir[]): Enabled =>
  Object.fromEntries(
    workdirs.flatMap(({ agentRuntimes }) => agentRuntimes.map((name) => [name, {}])),
  );

function enabledIn({ codex, claude, qoder }: BridgeConfig): Enabled {
  const probed = (entry: NonNullable<typeof claude | typeof qoder>): RuntimeConfig => ({
    probeTimeoutMs: entry.probe_timeout_seconds,
    idleTimeoutMs: entry.event_idle_timeout_seconds,
  });
  return {
    ...(codex?.enabled && {
      codex: {
        bin: codex.codex_bin,
        home: codex.codex_home ?? undefined,
        idleTimeoutMs: codex.event_idle_timeout_seconds,
        requestTimeoutMs: codex.request_timeout_seconds,
        maxMessageBytes: codex.max_message_bytes,
      },
    }),
    ...(claude?.enabled && { claude: { ...probed(claude), bin: claude.claude_bin } }),
    ...(qoder?.enabled && { qoder: { ...probed(qoder), bin: qoder.qoder_bin } }),
  };
}

function readTaskLimits(env: Environment, limits: TaskLimits): TaskLimits {
  const seconds = (name: 'TASK' | 'INTERACTION'): number | undefined =>
    readVariable(env, `SERVERFS_AGENT_${name}_TIMEOUT_SECONDS`, wholeNumber(1, MAX_TIMER_SECONDS));
  const hours = readVariable(env, 'SERVERFS_AGENT_TASK_RETENTION_HOURS', wholeNumber(1, 876_000));
  return {
    ...limits,
    task_timeout_seconds: seconds('TASK') ?? limits.task_timeout_seconds,
    interaction_timeout_seconds: seconds('INTERACTION') ?? limits.interaction_timeout_seconds,
    max_active_tasks:
      readVariable(env, 'SERVERFS_AGENT_MAX_ACTIVE_TASKS', count) ?? limits.max_active_tasks,
    retention_seconds: hours ? hours * 3600 : limits.retention_seconds,
  };
}
