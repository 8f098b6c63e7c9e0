import { z } from 'zod';
import type { AppServer } from './app-server.js';
import { withoutMcpServers } from './mcp-servers.js';
import { taskConfig } from './thread.js';

const SANDBOX_MODES = {
  readOnly: 'read-only',
  workspaceWrite: 'workspace-write',
  dangerFullAccess: 'danger-full-access',
} as const;

const granted = z.object({
  sandbox: z.object({ type: z.enum(['readOnly', 'workspaceWrite', 'dangerFullAccess']) }),
  approvalPolicy: z.unknown(),
  approvalsReviewer: z.string().optional(),
  activePermissionProfile: z.object({ id: z.string() }).nullish(),
});

/**
 * What the user's configuration allows today, as parameters of `thread/resume`. The defaults depend
 * on the project's trust and show in no setting, so a thread that is never stored or used is asked.
 */
export async function presentPermissions(server: AppServer, cwd: string): Promise<object> {
  const config = {
    ...taskConfig({}),
    mcp_servers: await withoutMcpServers(server, cwd),
    features: { hooks: false },
  };
  const { sandbox, activePermissionProfile, ...approvals } = await server.request(
    'thread/start',
    { ephemeral: true, config, serviceName: 'serverfs' },
    granted,
  );
  return activePermissionProfile
    ? { ...approvals, permissions: activePermissionProfile.id }
    : { ...approvals, sandbox: SANDBOX_MODES[sandbox.type] };
}
