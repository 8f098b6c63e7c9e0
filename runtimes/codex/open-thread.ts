import { z } from 'zod';
import { providerError } from '../provider.js';
import type { SessionTask } from '../runtime.js';
import type { AppServer } from './app-server.js';
import { CODEX } from './definition.js';
import { presentPermissions } from './present-permissions.js';

const opened = z.object({ thread: z.object({ id: z.string() }) });

/** Opens the thread of a writing task, with every permission left to the user's configuration. */
export async function openThread(server: AppServer, task: SessionTask): Promise<string> {
  const { cwd, model, resumeSessionId: threadId } = task;
  if (threadId === undefined) {
    // Codex would mark a `cwd` as trusted in config.toml. Without one, it uses its process's folder.
    const params = { model, serviceName: 'serverfs' };
    return (await server.request('thread/start', params, opened)).thread.id;
  }

  // A resumed thread keeps its first permissions unless it is given the user's current ones.
  const params = {
    ...(await presentPermissions(server, cwd)),
    threadId,
    cwd,
    model,
    excludeTurns: true,
  };
  const { thread } = await server.request('thread/resume', params, opened);
  if (thread.id !== threadId) {
    throw providerError(CODEX, 'it opened another session than the one to continue.');
  }
  return threadId;
}
