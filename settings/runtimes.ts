import type { RuntimeName } from '../contract/runtimes.js';
import { existingFolder, resolvePath } from './paths.js';
import type { BridgeSettings, Environment, RuntimeSettings } from './settings.js';
import { boolean, readVariable, secondsAsMs, text } from './values.js';
import type { RuntimePrefix } from './variables.js';

/** What a JSON config says about a runtime. Variables win over it. */
export interface RuntimeConfig {
  readonly bin?: string;
  readonly probeTimeoutMs?: number;
  readonly idleTimeoutMs?: number;
  readonly home?: string;
  readonly requestTimeoutMs?: number;
  readonly maxMessageBytes?: number;
}

/** Settings for each runtime that has an entry in `enabled`. */
export function readRuntimes(
  env: Environment,
  enabled: Partial<Record<RuntimeName, RuntimeConfig>>,
): BridgeSettings['runtimes'] {
  const { codex, claude, qoder } = enabled;
  return {
    ...(codex && {
      codex: {
        ...readRuntime(env, 'CODEX', 'codex', codex),
        home: readCodexHome(env, codex),
        requestTimeoutMs:
          readVariable(env, 'SERVERFS_CODEX_REQUEST_TIMEOUT_SECONDS', secondsAsMs) ??
          codex.requestTimeoutMs ??
          10_000,
        maxMessageBytes: codex.maxMessageBytes ?? 134_217_728,
      },
    }),
    ...(claude && {
      claude: {
        ...readRuntime(env, 'CLAUDE', 'claude', claude),
        catalog: readVariable(env, 'SERVERFS_CLAUDE_CATALOG', boolean) ?? false,
      },
    }),
    ...(qoder && { qoder: readRuntime(env, 'QODER', 'qodercli', qoder) }),
  };
}

function readRuntime(
  env: Environment,
  name: RuntimePrefix,
  command: string,
  config: RuntimeConfig,
): RuntimeSettings {
  const bin = readVariable(env, `SERVERFS_${name}_BIN`, text) ?? config.bin ?? command;
  return {
    // An agent starts in its workdir, where a relative path would name another program.
    bin: bin.includes('/') ? resolvePath(bin, env) : bin,
    probeTimeoutMs:
      readVariable(env, `SERVERFS_${name}_PROBE_TIMEOUT_SECONDS`, secondsAsMs) ??
      config.probeTimeoutMs ??
      5000,
    idleTimeoutMs: config.idleTimeoutMs,
  };
}

function readCodexHome(env: Environment, config: RuntimeConfig): string | undefined {
  const variable = readVariable(env, 'SERVERFS_CODEX_HOME', text);
  const home = variable ?? config.home;
  const setting = variable ? 'SERVERFS_CODEX_HOME' : 'codex.codex_home';
  return home && existingFolder(setting, resolvePath(home, env));
}
