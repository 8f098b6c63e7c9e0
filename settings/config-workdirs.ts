import type { Environment } from '../contract/environment.js';
import type { Setting } from '../contract/settings/setting.js';
import type { BridgeConfig } from './bridge-config.js';
import { assertKnownRuntimes } from './owners-agents.js';
import { existingFolder, resolvePath } from './paths.js';
import { readSettings } from './read-setting.js';
import type { PrivatePaths } from './reserved-paths.js';
import { enabledRuntimes } from './runtime-settings.js';
import type { AgentWorkdir } from './settings.js';
import { SettingsError } from './settings-error.js';
import { assertDistinct } from './slots.js';
import { AGENT_POLICY, SLOT } from './table/workdirs.js';
import { assertAgentPolicy, readWorkdir } from './workdirs.js';

/** The workdirs of a JSON config, in slot order. JSON cannot set filters, so those come from variables. */
export function configWorkdirs(
  config: BridgeConfig,
  env: Environment,
  paths: PrivatePaths,
): AgentWorkdir[] {
  const { workdirs: entries = [] } = config;
  const enabled = enabledRuntimes({ env, json: config });
  const workdirs = entries.map((entry, index): AgentWorkdir => {
    const key = ({ json }: Setting): string => `workdirs[${index}].${json?.key}`;
    const { slot } = entry;
    if (entries.find((other) => other.slot === slot) !== entry) {
      throw new SettingsError(`workdirs[${index}].slot: two workdirs have slot ${slot}.`);
    }
    // No variable changes which folder an entry names, or what agents may do in it.
    const sources = { env: {}, json: entry };
    const { alias = '', path = '', readOnly } = readSettings(SLOT, sources);
    const { mode, runtimes = [] } = readSettings(AGENT_POLICY, sources);
    assertKnownRuntimes(key(AGENT_POLICY.runtimes), runtimes, { env, json: config });
    const disabled = runtimes.find((runtime) => !enabled.includes(runtime));
    if (disabled) {
      throw new SettingsError(
        `${key(AGENT_POLICY.runtimes)} lists ${disabled}, but ${disabled}.enabled is not true.`,
      );
    }
    const root = existingFolder(key(SLOT.path), resolvePath(path, env));
    const workdir = {
      ...readWorkdir({ slot, alias, root }, readOnly, {}, { env, json: entry, slot }, paths),
      agentMode: runtimes.length === 0 ? ('disabled' as const) : mode,
      agentRuntimes: runtimes,
    };
    assertAgentPolicy(workdir, key);
    return workdir;
  });
  assertDistinct(workdirs, () => 'workdirs[].alias');
  return workdirs.sort((first, second) => first.slot - second.slot);
}
