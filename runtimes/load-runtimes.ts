import type { Environment } from '../contract/environment.js';
import type { EnabledRuntime } from './definition.js';
import type { Runtime } from './runtime.js';
import { trustedPath } from './trusted-path.js';
import { withNode } from './with-node.js';

/** The enabled runtimes, by name. */
export type Runtimes = ReadonlyMap<string, Runtime>;

interface Settings {
  readonly runtimes: Readonly<Record<string, EnabledRuntime>>;
  readonly agentEnv: Environment;
  readonly workdirs: Parameters<typeof trustedPath>[1];
}

/** Loads the adapters of the enabled runtimes. This starts no process and loads no vendor's SDK. */
export async function loadRuntimes({ runtimes, agentEnv, workdirs }: Settings): Promise<Runtimes> {
  const env = { ...agentEnv, PATH: trustedPath(agentEnv.PATH ?? '', workdirs) };
  const loaded = await Promise.all(
    Object.values(runtimes).map((enabled) => loadRuntime(enabled, env)),
  );
  return new Map(loaded.map((runtime) => [runtime.name, runtime]));
}

export async function loadRuntime(enabled: EnabledRuntime, env: Environment): Promise<Runtime> {
  const { name, capabilities } = enabled.definition;
  const adapter = await enabled.definition.loadAdapter(enabled, await withNode(enabled.bin, env));
  return { ...adapter, name, capabilities };
}
