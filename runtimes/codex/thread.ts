import { z } from 'zod';
import type { Environment } from '../../contract/environment.js';
import type { SessionTask } from '../runtime.js';
import type { AppServer } from './app-server.js';

/** What every task's thread has, whatever the user's configuration says. Its commands get `variables`. */
export const taskConfig = (
  { sandbox }: Pick<SessionTask, 'sandbox'>,
  variables: Environment = {},
): { features: object; [key: string]: unknown } => ({
  // With a goal, Codex would start more turns by itself after the one that ends the task.
  features: { goals: false },
  // The user chose those features, and every task would carry the same warning.
  suppress_unstable_features_warning: true,
  shell_environment_policy: {
    set: {
      ...Object.fromEntries(sandbox?.loginVariables.map((name) => [name, '']) ?? []),
      ...variables,
    },
  },
});

const openedThread = z.object({
  thread: z.object({ id: z.string() }),
  model: z.string(),
  sandbox: z.object({ type: z.string() }),
  approvalPolicy: z.unknown(),
  approvalsReviewer: z.string().optional(),
  activePermissionProfile: z.object({ id: z.string() }).nullish(),
});
export type OpenedThread = z.infer<typeof openedThread>;

/** Codex would mark a `cwd` as trusted in config.toml. Without one, it uses its process's folder. */
export const startThread = (server: AppServer, params: object): Promise<OpenedThread> =>
  server.request('thread/start', { ...params, serviceName: 'serverfs' }, openedThread);

const stored = z.object({
  thread: z.object({ model: z.string().nullish(), modelProvider: z.string().nullish() }),
});

/**
 * A continuation always names a model: the task's, or else the thread's last. Without one, a resumed
 * thread would keep the effort of the earlier task, and a copy would go back to the default model.
 */
export async function continueThread(
  server: AppServer,
  method: 'thread/resume' | 'thread/fork',
  { cwd, model, resumeSessionId: threadId }: SessionTask,
  params: object,
): Promise<OpenedThread> {
  const kept = model
    ? { model }
    : (await server.request('thread/read', { threadId }, stored)).thread;
  const all = { ...params, ...kept, threadId, cwd, excludeTurns: true };
  return server.request(method, all, openedThread);
}

const configured = z.object({
  config: z.object({ mcp_servers: z.record(z.string(), z.unknown()).nullish() }),
});

/** The `mcp_servers` setting for a thread that is to start none of the user's. */
export async function withoutMcpServers(server: AppServer, cwd: string): Promise<object> {
  const { config } = await server.request('config/read', { cwd }, configured);
  const names = Object.keys(config.mcp_servers ?? {});
  return Object.fromEntries(names.map((name) => [name, { enabled: false }]));
}
