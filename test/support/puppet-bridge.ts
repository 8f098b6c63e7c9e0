import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { openServices } from '../../actors/services.js';
import { runBridge } from '../../actors/start-bridge.js';
import { DEFAULT_TASK_LIMITS, type TaskLimits } from '../../contract/limits.js';
import type { MethodInput } from '../../contract/methods.js';
import { acquireLease } from '../../leases/lease.js';
import type { Runtime } from '../../runtimes/runtime.js';
import { resolveBridgeFeatures } from '../../settings/features.js';
import { readHistorySettings } from '../../settings/history.js';
import { readSettings } from '../../settings/read-setting.js';
import type { AgentWorkdir, BridgeSettings } from '../../settings/settings.js';
import { BRIDGE } from '../../settings/table/bridge.js';
import { memoryLog } from './memory-log.js';
import { createPuppetRuntime } from './puppet-runtime.js';

export interface PuppetOptions {
  limits?: Partial<TaskLimits>;
  runtime?: Partial<Runtime>;
  /** Changes to the workdir `app`. */
  app?: Partial<AgentWorkdir>;
  extras?: boolean;
}

/** The real Bridge, SQLite and leases on a puppet runtime, with the workdirs `app`, `lib` and `doc`. */
export function openPuppetBridge(root: string, options: PuppetOptions = {}) {
  const workdirs = ['app', 'lib', 'doc'].map((alias, index): AgentWorkdir => {
    mkdirSync(join(root, alias), { recursive: true });
    return {
      alias,
      slot: index + 1,
      root: join(root, alias),
      readOnly: false,
      agentMode: 'workspace-write',
      agentRuntimes: ['codex', 'claude'],
      filters: { allow_hidden: false, default_deny: true, extra_deny_globs: [] },
      reservedPaths: [],
      commands: new Map(),
      sandbox: { isOn: false, read: [], write: [], env: [], exemptCommands: [] },
      ...(alias === 'app' && options.app),
    };
  });
  const settings: BridgeSettings = {
    stateDir: join(root, 'state'),
    socketPath: join(root, 'state/bridge.sock'),
    ...readSettings(BRIDGE, { env: {} }),
    settingsFiles: [],
    bwrapBin: undefined,
    workdirs,
    limits: { ...DEFAULT_TASK_LIMITS, ...options.limits },
    history: {
      ...readHistorySettings(join(root, 'state'), { env: {} }),
      retentionMs:
        (options.limits?.retention_seconds ?? DEFAULT_TASK_LIMITS.retention_seconds) * 1000,
    },
    features: resolveBridgeFeatures({ extras: options.extras ?? false }),
    runtimes: {},
    approvals: 'chat',
    notifyUrl: undefined,
    jev: undefined,
    agentEnv: {},
  };
  const log = memoryLog();
  const { runtime, ...puppets } = createPuppetRuntime('codex', options.runtime);
  const services = openServices(settings, log);
  const bridge = runBridge({ ...services, runtimes: new Map([['codex', runtime]]) });

  function isFree(alias: string) {
    try {
      acquireLease(
        settings.stateDir,
        workdirs.find((workdir) => workdir.alias === alias)!,
      ).release();
      return true;
    } catch {
      return false;
    }
  }

  return { bridge, settings, log, store: services.store, isFree, ...puppets };
}

export const submission = (
  more: Partial<MethodInput<'task.submit'>> = {},
): MethodInput<'task.submit'> => ({
  runtime: 'codex',
  workdir: 'app',
  path: '',
  profile: 'workspace-write',
  prompt: 'Do it.',
  ...more,
});
