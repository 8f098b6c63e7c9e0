import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { WITH_GIT } from '../environment-for.js';
import { reviewRefusedError } from '../provider.js';
import type { SessionTask } from '../runtime.js';
import type { AppServer } from './app-server.js';
import { CODEX } from './definition.js';
import { withoutMcpServers } from './mcp-servers.js';
import { modelToContinue, type OpenedThread, openedThread, taskConfig } from './thread.js';
import { lacksOwnSandbox } from './without-nesting.js';

/** Each of these acts outside the sandbox, or brings in something that does. */
const UNSANDBOXED_FEATURES = [
  'apps',
  'artifact',
  'browser_use',
  'computer_use',
  'config_tools',
  'hooks',
  'image_generation',
  'memories',
  'multi_agent',
  'multi_agent_v2',
  'plugins',
  'shell_snapshot',
  'skill_mcp_dependency_install',
  'tool_suggest',
];

const opened = openedThread.extend({
  approvalPolicy: z.unknown(),
  activePermissionProfile: z.object({ id: z.string() }).nullish(),
});

/** Opens a thread that cannot write, whatever the user's and the project's configuration allow. */
export async function openReviewThread(
  server: AppServer,
  task: SessionTask,
): Promise<OpenedThread> {
  // Codex merges profiles of the same name, so this one gets a name that no configuration has.
  const permissions = `serverfs-review-${randomUUID()}`;
  // A command that an `allow` rule matches runs unsandboxed, unless the profile denies some read.
  // But Codex needs its own sandbox to deny one.
  const denied = lacksOwnSandbox(task) ? [] : [`/${permissions}`];
  const confinement = {
    permissions,
    approvalPolicy: 'never',
    config: confiningConfig(
      taskConfig(task, WITH_GIT),
      permissions,
      denied,
      await withoutMcpServers(server, task.cwd),
    ),
  };
  const granted = await startOrFork(server, task, confinement);

  if (
    granted.sandbox.type !== 'readOnly' ||
    granted.approvalPolicy !== 'never' ||
    granted.activePermissionProfile?.id !== permissions
  ) {
    throw reviewRefusedError(CODEX, 'its managed requirements overrule the read-only sandbox.');
  }
  return granted;
}

const confiningConfig = (
  base: ReturnType<typeof taskConfig>,
  profile: string,
  denied: readonly string[],
  mcpServers: object,
): object => ({
  ...base,
  permissions: {
    [profile]: {
      extends: ':read-only',
      filesystem: Object.fromEntries(denied.map((path) => [path, 'deny'])),
    },
  },
  features: {
    ...base.features,
    ...Object.fromEntries(UNSANDBOXED_FEATURES.map((name) => [name, false])),
  },
  mcp_servers: mcpServers,
  agents: { enabled: false },
  notify: [],
});

/** A thread keeps its permissions, so a review continues a copy and leaves the writer's as it was. */
async function startOrFork(
  server: AppServer,
  { cwd, model, resumeSessionId: threadId }: SessionTask,
  confinement: object,
): Promise<z.infer<typeof opened>> {
  if (threadId === undefined) {
    return server.request(
      'thread/start',
      { ...confinement, model, serviceName: 'serverfs' },
      opened,
    );
  }
  const kept = await modelToContinue(server, threadId, model);
  const params = { ...confinement, ...kept, threadId, cwd, excludeTurns: true };
  return server.request('thread/fork', { ...params, deferGoalContinuation: true }, opened);
}
