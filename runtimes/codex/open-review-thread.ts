import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { WITH_GIT } from '../environment-for.js';
import { reviewRefusedError } from '../provider.js';
import type { SessionTask } from '../runtime.js';
import type { AppServer } from './app-server.js';
import { assertCanReview } from './assert-can-review.js';
import { CODEX } from './definition.js';
import { withoutMcpServers } from './mcp-servers.js';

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

const stored = z.object({ thread: z.object({ model: z.string().nullish() }) });
const opened = z.object({
  thread: z.object({ id: z.string() }),
  sandbox: z.object({ type: z.string() }),
  approvalPolicy: z.unknown(),
  activePermissionProfile: z.object({ id: z.string() }).nullish(),
});

/** Opens a thread that cannot write, whatever the user's and the project's configuration allow. */
export async function openReviewThread(server: AppServer, task: SessionTask): Promise<string> {
  assertCanReview(server.version);
  // Codex merges profiles of the same name, so this one gets a name that no configuration has.
  const permissions = `serverfs-review-${randomUUID()}`;
  const confinement = {
    permissions,
    approvalPolicy: 'never',
    config: confiningConfig(permissions, await withoutMcpServers(server, task.cwd)),
  };
  const { thread, ...granted } = await startOrFork(server, task, confinement);

  if (
    granted.sandbox.type !== 'readOnly' ||
    granted.approvalPolicy !== 'never' ||
    granted.activePermissionProfile?.id !== permissions
  ) {
    throw reviewRefusedError(CODEX, 'its managed requirements overrule the read-only sandbox.');
  }
  return thread.id;
}

const confiningConfig = (profile: string, mcpServers: object): object => ({
  permissions: {
    // A command that an `allow` rule matches runs unsandboxed, unless the profile denies some read.
    [profile]: { extends: ':read-only', filesystem: { [`/${profile}`]: 'deny' } },
  },
  features: Object.fromEntries(UNSANDBOXED_FEATURES.map((name) => [name, false])),
  mcp_servers: mcpServers,
  agents: { enabled: false },
  notify: [],
  shell_environment_policy: { set: WITH_GIT },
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
  // Unlike a resumed thread, a copy would go back to the default model.
  model ??= (await server.request('thread/read', { threadId }, stored)).thread.model ?? undefined;
  const params = { ...confinement, threadId, cwd, model, excludeTurns: true };
  return server.request('thread/fork', { ...params, deferGoalContinuation: true }, opened);
}
