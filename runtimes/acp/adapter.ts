import type { Environment } from '../../contract/environment.js';
import { ServerFsError } from '../../contract/errors.js';
import type { Spawn } from '../../linux/guard/guarded-process.js';
import { createProbe, fileToStart, findExecutable } from '../create-probe.js';
import type { RuntimeSettings } from '../definition.js';
import { describeMissing } from '../provider.js';
import type { Adapter } from '../runtime.js';
import type { AcpAgent } from './agent.js';
import { Connection } from './connection.js';
import { listModels } from './list-models.js';
import { AcpSession } from './session.js';
import { withEarlierSession } from './session-handle.js';

/** Most of it is the agent's start, which takes many seconds on a busy machine. */
const DISCOVERY_TIMEOUT_MS = 45_000;

/** What one task adds to the agent's command. */
interface Extra {
  readonly args?: readonly string[] | undefined;
  readonly env?: Environment;
}

export async function createAdapter(
  agent: AcpAgent,
  settings: RuntimeSettings,
  env: Environment,
): Promise<Adapter> {
  const { provider } = agent;
  const addedEnv = await agent.loadAddedEnv?.();
  const start = (spawn: Spawn, cwd: string, extra: Extra = {}): Connection =>
    new Connection(
      agent,
      spawn({
        file: fileToStart(settings, env),
        args: [...agent.args, ...(extra.args ?? [])],
        cwd,
        env: { ...env, ...addedEnv?.(env), ...extra.env },
      }),
    );

  return {
    probe: createProbe(provider, settings, env),
    needsSandboxToReview: true,
    hidesMcpCalls: true,
    assertEffort() {
      if (!agent.hasNoEffort) return;
      const message = `${provider.title} takes no effort. Leave it out.`;
      throw new ServerFsError('AGENT_EFFORT_NOT_SUPPORTED', message);
    },
    startSession(given, host) {
      const task = withEarlierSession(given);
      const args = task.model ? agent.argsForModel?.(task.model) : [];
      return new AcpSession(start(host.spawn, task.cwd, { args }), task, host);
    },
    discovery: {
      scope: 'runtime_catalog',
      source: 'acp_session',
      timeoutMs: DISCOVERY_TIMEOUT_MS,
      open(spawn) {
        // No project's settings apply in this folder.
        const connection = start(spawn, '/');
        return {
          connect: () => connection.initialize(),
          list: () => listModels(connection, '/'),
          disconnect: () => connection.close(),
        };
      },
    },
  };
}

/** A launch line may begin with `npx` or `node`, whose `--version` says nothing about the agent. */
export const createOwnersAdapter: typeof createAdapter = async (agent, settings, env) => ({
  ...(await createAdapter(agent, settings, env)),
  probe: async () =>
    findExecutable(settings.bin, env)
      ? { available: true, version: 'unknown' }
      : { available: false, missing: true, detail: describeMissing(agent.provider) },
});
