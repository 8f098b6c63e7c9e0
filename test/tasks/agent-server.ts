import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { RuntimeName } from '../../contract/runtimes.js';
import type { ServerOptions } from '../support/mcp-client.js';
import { type Step, script, startModelEndpoint } from '../support/model-endpoint.js';
import { createProviders, type UserSettings } from '../support/providers.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { startServer, startServerFs } from '../support/start-server.js';
import { becomeUser } from '../support/users.js';

export interface AgentOptions extends ServerOptions {
  /** Run the Bridge as a process of its own, and reach it over its socket. */
  apart?: boolean;
  user?: UserSettings;
  /** Without it, the workdir is read-only. */
  write?: boolean;
  /** One of `USERS`. */
  as?: string;
  /** More files in the user's home. */
  home?: Record<string, string>;
}

/** Provider settings under which commands run unasked, in no sandbox of the agent's own. */
export const UNRESTRICTED: UserSettings = {
  codex: 'sandbox_mode = "danger-full-access"',
  claude: { permissions: { allow: ['Bash'] } },
  qoder: { permissions: { allow: ['Bash'] } },
  small: { asks: false },
};

/** A real client, server and agent on the workdir `app`. Only the model is scripted. */
export async function startAgentServer(runtime: RuntimeName, options: AgentOptions = {}) {
  const root = scratch();
  const [workdir, stateDir] = [join(root, 'app'), join(root, 'state')];
  mkdirSync(workdir);
  const endpoint = await startModelEndpoint();
  onTestFinished(() => endpoint.close());
  const providers = createProviders(join(root, 'user'), endpoint, options.user);
  const env = { ...providers.env, ...options.env };
  writeFiles(providers.home, options.home ?? {});
  const launcher = options.as ? becomeUser(options.as, root) : options.launcher;

  /** Starts the processes; call it again for a restart. */
  async function start(changedEnv = {}) {
    const args = [`app=${workdir}`, '--state-dir', stateDir, '--agents', runtime];
    if (options.write !== false) args.push('--write');
    const standalone = options.apart ? await startBridgeApart() : undefined;
    const server = await startServer(args, {
      ...options,
      launcher,
      env: { ...env, ...changedEnv },
    });

    const submit = (steps: Step[], more = {}) =>
      server.call('submit_agent_task', {
        runtime,
        workdir: 'app',
        prompt: script(...steps),
        ...more,
      });
    /** The task's view once it has ended or needs an answer. */
    async function settle(task_id: string) {
      for (;;) {
        const view = await server.call('get_agent_task', { task_id, wait_seconds: 45 });
        if (view.completed_at || view.pending_request) return view;
      }
    }
    async function respond({ task_id, pending_request_id: request_id }, decision = 'approve_once') {
      await server.call('respond_agent_approval', { task_id, request_id, decision });
      return settle(task_id);
    }
    return {
      ...server,
      /** The process that hosts the Bridge. */
      bridge: standalone ?? server,
      submit,
      settle,
      respond,
      run: async (steps: Step[], more = {}) => settle((await submit(steps, more)).task_id),
      events: async (task_id: string) =>
        (await server.call('read_agent_task_events', { task_id, limit: 500 })).events,
    };
  }

  async function startBridgeApart() {
    const workdirVariables = {
      WORKDIR_01_ALIAS: 'app',
      WORKDIR_01_PATH: workdir,
      WORKDIR_01_READ_ONLY: 'false',
      WORKDIR_01_AGENT_MODE: 'workspace-write',
      WORKDIR_01_AGENT_RUNTIMES: runtime,
    };
    const bridge = startServerFs(['bridge', '--state-dir', stateDir], {
      env: { ...env, ...workdirVariables },
    });
    await bridge.waitForLog('bridge_listening');
    return bridge;
  }

  return { ...(await start()), start, workdir, stateDir, endpoint, providers };
}
