import { providerError } from '../provider.js';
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

/** Opens the thread of a writing task, with every permission left to the user's configuration. */
export async function openThread(server: AppServer, task: SessionTask): Promise<OpenedThread> {
  const { cwd, model, resumeSessionId: threadId } = task;
  const config = taskConfig(task);
  if (threadId === undefined) return startThread(server, { model, config });

  // A resumed thread keeps its first permissions unless it is given the user's current ones.
  const params = { ...(await presentPermissions(server, cwd)), config };
  const opened = await continueThread(server, 'thread/resume', task, params);
  if (opened.thread.id !== threadId) {
    throw providerError(CODEX, 'it opened another session than the one to continue.');
  }
  return opened;
}

const SANDBOX_MODES: Readonly<Record<string, string>> = {
  readOnly: 'read-only',
  workspaceWrite: 'workspace-write',
  dangerFullAccess: 'danger-full-access',
};

/**
 * What the user's configuration allows today, as parameters of `thread/resume`. The defaults depend
 * on the project's trust and show in no setting, so a thread that is never stored or used is asked.
 */
async function presentPermissions(server: AppServer, cwd: string): Promise<object> {
  const config = {
    ...taskConfig({}),
    mcp_servers: await withoutMcpServers(server, cwd),
    features: { hooks: false },
  };
  const granted = await startThread(server, { ephemeral: true, config });
  const { approvalPolicy, approvalsReviewer, activePermissionProfile: profile } = granted;
  const sandbox = SANDBOX_MODES[granted.sandbox.type] ?? 'read-only';
  return {
    approvalPolicy,
    approvalsReviewer,
    ...(profile ? { permissions: profile.id } : { sandbox }),
  };
}
