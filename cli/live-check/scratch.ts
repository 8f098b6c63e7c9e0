import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SandboxPolicy } from '../../contract/policy.js';
import type { EnabledRuntime } from '../../runtimes/definition.js';
import type { BridgeSettings } from '../../settings/settings.js';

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
  {
    root,
    project,
    sandbox,
  }: { readonly root: string; readonly project: string; readonly sandbox: SandboxPolicy },
): BridgeSettings {
  const { name } = enabled.definition;
  const timeout = Math.min(settings.limits.task_timeout_seconds, TASK_TIMEOUT_SECONDS);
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
    workdirs: [
      {
        slot: 1,
        alias: SCRATCH_ALIAS,
        root: project,
        readOnly: false,
        agentMode: 'workspace-write',
        agentRuntimes: [name],
        filters: { allow_hidden: false, default_deny: true, extra_deny_globs: [] },
        reservedPaths: [],
        commands: new Map(),
        sandbox: sandbox,
      },
    ],
  };
}
