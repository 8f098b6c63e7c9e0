import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../contract/environment.js';
import type { EnabledRuntime } from '../../runtimes/definition.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { readWorkdir } from '../../settings/workdirs.js';

export const SCRATCH_ALIAS = 'live-check';

/** An agent that is offline may retry for ever. */
const TASK_TIMEOUT_SECONDS = 180;

/** A git repository, since only there would Codex write its trust in the folder to its settings. */
export function createProject(root: string): string {
  const project = join(root, 'project');
  for (const name of ['objects', 'refs'])
    mkdirSync(join(project, '.git', name), { recursive: true });
  writeFileSync(join(project, '.git/HEAD'), 'ref: refs/heads/main\n');
  return project;
}

/** The user's runtimes and logins, with none of their workdirs or state. */
export function scratchSettings(
  settings: BridgeSettings,
  enabled: EnabledRuntime,
  { root, project, env }: { root: string; project: string; env: Environment },
): BridgeSettings {
  const { name } = enabled.definition;
  const timeout = Math.min(settings.limits.task_timeout_seconds, TASK_TIMEOUT_SECONDS);
  const slot = { slot: 1, alias: SCRATCH_ALIAS, root: project };
  const workdir = readWorkdir(slot, false, {}, { env }, settings);
  return {
    ...settings,
    stateDir: join(root, 'state'),
    socketPath: join(root, 'state/bridge.sock'),
    allowedPeerUid: undefined,
    allowedPeerGid: undefined,
    history: { ...settings.history, dir: join(root, 'state/history') },
    features: new Set(),
    limits: { ...settings.limits, task_timeout_seconds: timeout },
    runtimes: { [name]: enabled },
    workdirs: [{ ...workdir, agentMode: 'workspace-write', agentRuntimes: [name] }],
  };
}
