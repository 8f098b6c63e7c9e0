import type { RuntimeName } from '../contract/runtimes.js';
import type { BridgeSettings } from '../settings/settings.js';
import { createClaudeRuntime } from './claude/runtime.js';
import { createCodexRuntime } from './codex/runtime.js';
import { createQoderRuntime } from './qoder/runtime.js';
import type { Runtime } from './runtime.js';

/** The enabled runtimes. Nothing is started, and no SDK is loaded, until one of them is used. */
export function createRuntimes(
  settings: Pick<BridgeSettings, 'runtimes' | 'agentEnv'>,
): ReadonlyMap<RuntimeName, Runtime> {
  const { codex, claude, qoder } = settings.runtimes;
  const enabled = [
    codex && createCodexRuntime(codex, settings.agentEnv),
    claude && createClaudeRuntime(claude, settings.agentEnv),
    qoder && createQoderRuntime(qoder, settings.agentEnv),
  ];
  return new Map(enabled.flatMap((runtime) => (runtime ? [[runtime.name, runtime]] : [])));
}
