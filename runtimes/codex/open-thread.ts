import { providerError } from '../provider.js';
import type { SessionTask } from '../runtime.js';
import type { AppServer } from './app-server.js';
import { CODEX } from './definition.js';
import { presentPermissions } from './present-permissions.js';
import { modelToContinue, type OpenedThread, openedThread, taskConfig } from './thread.js';

/** Opens the thread of a writing task, with every permission left to the user's configuration. */
export async function openThread(server: AppServer, task: SessionTask): Promise<OpenedThread> {
  const { cwd, model, resumeSessionId: threadId } = task;
  const config = taskConfig(task);
  if (threadId === undefined) {
    // Codex would mark a `cwd` as trusted in config.toml. Without one, it uses its process's folder.
    const params = { model, config, serviceName: 'serverfs' };
    return server.request('thread/start', params, openedThread);
  }

  // A resumed thread keeps its first permissions unless it is given the user's current ones.
  const params = {
    ...(await presentPermissions(server, cwd)),
    ...(await modelToContinue(server, threadId, model)),
    threadId,
    cwd,
    config,
    excludeTurns: true,
  };
  const opened = await server.request('thread/resume', params, openedThread);
  if (opened.thread.id !== threadId) {
    throw providerError(CODEX, 'it opened another session than the one to continue.');
  }
  return opened;
}
