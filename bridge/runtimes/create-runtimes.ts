import type { RuntimeName } from '../../contract/runtimes.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { createCodexRuntime } from './codex/runtime.js';
import type { Runtime } from './runtime.js';

/** The enabled runtimes. Nothing is started or loaded until one of them is used. */
export function createRuntimes(
  settings: Pick<BridgeSettings, 'runtimes' | 'agentEnv'>,
): ReadonlyMap<RuntimeName, Runtime> {
  const { runtimes, agentEnv } = settings;
  const enabled = [runtimes.codex && createCodexRuntime(runtimes.codex, agentEnv)];
  return new Map(enabled.flatMap((runtime) => (runtime ? [[runtime.name, runtime]] : [])));
}
