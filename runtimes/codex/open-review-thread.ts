import { randomUUID } from 'node:crypto';
import { WITH_GIT } from '../environment-for.js';
import { reviewRefusedError } from '../provider.js';
import type { SessionTask } from '../runtime.js';
import { CODEX } from './about.js';
import type { AppServer } from './app-server.js';
import {
  continueThread,
  type OpenedThread,
  startThread,
  taskConfig,
  withoutMcpServers,
} from './thread.js';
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

/** Opens a thread that cannot write, whatever the user's and the project's configuration allow. */
export async function openReviewThread(
  server: AppServer,
  task: SessionTask,
): Promise<OpenedThread> {
  // Codex merges profiles of the same name, so this one gets a name that no configuration has.
  const permissions = `serverfs-review-${randomUUID()}`;
  // A command that an `allow` rule matches runs unsandboxed, unless the profile denies some read.
  // But Codex needs its own sandbox to deny one.
  const filesystem = lacksOwnSandbox(task) ? {} : { [`/${permissions}`]: 'deny' };
  const base = taskConfig(task, WITH_GIT);
  const config = {
    ...base,
    permissions: { [permissions]: { extends: ':read-only', filesystem } },
    features: {
      ...base.features,
      ...Object.fromEntries(UNSANDBOXED_FEATURES.map((name) => [name, false])),
    },
    mcp_servers: await withoutMcpServers(server, task.cwd),
    agents: { enabled: false },
    notify: [],
  };
  const params = { permissions, approvalPolicy: 'never', config };
  // A thread keeps its permissions, so a review continues a copy and leaves the writer's as it was.
  const granted = await (task.resumeSessionId === undefined
    ? startThread(server, { ...params, model: task.model })
    : continueThread(server, 'thread/fork', task, { ...params, deferGoalContinuation: true }));

  if (
    granted.sandbox.type !== 'readOnly' ||
    granted.approvalPolicy !== 'never' ||
    granted.activePermissionProfile?.id !== permissions
  ) {
    throw reviewRefusedError(CODEX, 'its managed requirements overrule the read-only sandbox.');
  }
  return granted;
}
