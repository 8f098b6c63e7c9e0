import type { SessionTask } from '../runtime.js';
import type { SharedOptions } from './binding.js';
import { REVIEW_TOOLS } from './tools.js';

/** A writing task is left to the user's settings. A review overrules them. */
export function optionsFor({
  cwd,
  model,
  profile,
  resumeSessionId: resume,
}: SessionTask): SharedOptions {
  // Only a hook's own output says why it stopped the agent.
  const common = { cwd, model, resume, includePartialMessages: true, includeHookEvents: true };
  if (profile !== 'review') return { ...common, settingSources: ['user', 'project', 'local'] };
  return {
    ...common,
    tools: [...REVIEW_TOOLS],
    permissionMode: 'default',
    strictMcpConfig: true,
    // A project's settings can name programs for the CLI itself to run, such as a key helper.
    settingSources: ['user'],
    // A review holds no lease, so a writer may be continuing the same session.
    forkSession: resume !== undefined,
  };
}
