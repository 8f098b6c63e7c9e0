import { z } from 'zod';
import type { Environment } from '../../contract/environment.js';
import type { SessionTask } from '../runtime.js';
import type { AppServer } from './app-server.js';

/** What every task's thread has, whatever the user's configuration says. Its commands get `variables`. */
export const taskConfig = (
  { sandbox }: Pick<SessionTask, 'sandbox'>,
  variables: Environment = {},
) => ({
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

export const openedThread = z.object({
  thread: z.object({ id: z.string() }),
  model: z.string(),
  sandbox: z.object({ type: z.string() }),
});
export type OpenedThread = z.infer<typeof openedThread>;

const stored = z.object({
  thread: z.object({ model: z.string().nullish(), modelProvider: z.string().nullish() }),
});

/**
 * A continuation always names a model: the task's, or else the thread's last. Without one, a resumed
 * thread would keep the effort of the earlier task, and a copy would go back to the default model.
 */
export async function modelToContinue(
  server: AppServer,
  threadId: string,
  model: string | undefined,
): Promise<object> {
  if (model !== undefined) return { model };
  return (await server.request('thread/read', { threadId }, stored)).thread;
}
