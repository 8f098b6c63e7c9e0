import type { RuntimeName } from '../contract/runtimes.js';
import type { BridgeConfig } from './bridge-config.js';
import { existingFolder, resolvePath } from './paths.js';
import { type PrivatePaths, reservedPaths } from './reserved-paths.js';
import type { AgentWorkdir, Environment } from './settings.js';
import { SettingsError } from './settings-error.js';
import { assertDistinct } from './slots.js';
import { assertAgentPolicy, readFilePolicy } from './workdirs.js';

/** The workdirs of a JSON config, in slot order. It has no filters, so variables supply them. */
export function configWorkdirs(
  config: BridgeConfig,
  env: Environment,
  paths: PrivatePaths,
): AgentWorkdir[] {
  const workdirs = config.workdirs.map((entry, index): AgentWorkdir => {
    const key = (name: string): string => `workdirs[${index}].${name.toLowerCase()}`;
    const { slot, alias } = entry;
    if (config.workdirs.find((other) => other.slot === slot) !== entry) {
      throw new SettingsError(`${key('slot')}: two workdirs have slot ${slot}.`);
    }
    const runtimes = [...new Set(entry.agent_runtimes)].filter(isReal).sort();
    const disabled = runtimes.find((runtime) => !config[runtime]?.enabled);
    if (disabled) {
      throw new SettingsError(
        `${key('agent_runtimes')} lists ${disabled}, but ${disabled}.enabled is not true.`,
      );
    }
    const root = existingFolder(key('host_path'), resolvePath(entry.host_path, env));
    const workdir = {
      slot,
      alias,
      root,
      readOnly: entry.read_only,
      agentMode: runtimes.length === 0 ? ('disabled' as const) : entry.agent_mode,
      agentRuntimes: runtimes,
      filters: readFilePolicy(env, slot).filters,
      reservedPaths: reservedPaths({ slot, alias, root }, paths),
    };
    assertAgentPolicy(workdir, key);
    return workdir;
  });
  assertDistinct(workdirs, () => 'workdirs[].alias');
  return workdirs.sort((first, second) => first.slot - second.slot);
}

const isReal = (runtime: RuntimeName | 'fake'): runtime is RuntimeName => runtime !== 'fake';
