import { DEFAULT_TASK_LIMITS } from '../contract/limits.js';
import { environmentForAgents } from './environment.js';
import { readSwitches, resolveBridgeFeatures } from './features.js';
import type { Flags } from './flags.js';
import { readHistorySettings } from './history.js';
import { readOwnersWays } from './owners-ways.js';
import { resolvePath } from './paths.js';
import { readSettings, type Sources } from './read-setting.js';
import type { PrivatePaths } from './reserved-paths.js';
import { enabledRuntimes, readRuntimes } from './runtime-settings.js';
import type { AgentWorkdir, BridgeSettings } from './settings.js';
import { BRIDGE, JEV, TASK_LIMITS } from './table/bridge.js';
import { BUBBLEWRAP } from './table/sandbox.js';

/** Flags win over variables, and variables over the JSON config, if there is one. */
export function bridgeSettings(
  flags: Flags,
  sources: Sources,
  { stateDir, socketPath, settingsFiles }: PrivatePaths,
  workdirs: readonly AgentWorkdir[],
): BridgeSettings {
  const { apiKey, baseUrl } = readSettings(JEV, sources);
  const { bwrapBin } = readSettings(BUBBLEWRAP, sources);
  const runtimes = sources.json
    ? enabledRuntimes(sources)
    : workdirs.flatMap(({ agentRuntimes }) => agentRuntimes);
  return {
    ...readSettings(BRIDGE, sources),
    stateDir,
    socketPath,
    settingsFiles,
    bwrapBin: bwrapBin?.includes('/') ? resolvePath(bwrapBin, sources.env) : bwrapBin,
    workdirs,
    limits: { ...DEFAULT_TASK_LIMITS, ...readSettings(TASK_LIMITS, sources) },
    history: readHistorySettings(stateDir, sources),
    features: resolveBridgeFeatures(readSwitches(flags, sources)),
    runtimes: readRuntimes(sources, runtimes),
    jev: apiKey ? { apiKey, baseUrl } : undefined,
    ownersWays: readOwnersWays(flags, sources.env),
    agentEnv: environmentForAgents(sources.env),
  };
}
