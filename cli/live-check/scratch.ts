import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RuntimeName } from '../../contract/runtimes.js';
import type { BridgeSettings } from '../../settings/settings.js';

export const SCRATCH_ALIAS = 'live-check';

/** Codex retries for ever when it is offline. */
const TASK_TIMEOUT_SECONDS = 180;

/** Codex saves its trust in a folder only if that is a git repository, so this is one. */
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
  runtime: RuntimeName,
  { root, project }: { readonly root: string; readonly project: string },
): BridgeSettings {
  const timeout = Math.min(settings.limits.task_timeout_seconds, TASK_TIMEOUT_SECONDS);
  return {
    ...settings,
    stateDir: join(root, 'state'),
    socketPath: join(root, 'state/bridge.sock'),
    lockDir: join(root, 'locks'),
    allowedPeerUid: undefined,
    allowedPeerGid: undefined,
    features: new Set(),
    limits: { ...settings.limits, task_timeout_seconds: timeout },
    runtimes: { [runtime]: settings.runtimes[runtime] },
    workdirs: [
      {
        slot: 1,
        alias: SCRATCH_ALIAS,
        root: project,
        readOnly: false,
        agentMode: 'workspace-write',
        agentRuntimes: [runtime],
        filters: { allow_hidden: false, default_deny: true, extra_deny_globs: [] },
        reservedPaths: [],
      },
    ],
  };
}
