import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { connectBridge } from '../../bridge/socket/client.js';
import { script, startModelEndpoint } from './model-endpoint.js';
import type { Step } from './model-script.js';
import { createProviders } from './providers.js';
import { scratch } from './scratch.js';
import { runServerFs, startServerFs } from './start-server.js';

/** A workdir `app`, a state folder and a scripted Codex, for tests of commands that run a Bridge. */
export async function bridgeSite() {
  const root = scratch({ 'app/a.txt': 'a', 'other/b.txt': 'b' });
  const endpoint = await startModelEndpoint();
  onTestFinished(() => endpoint.close());
  const env = {
    ...createProviders(join(root, 'user'), endpoint).env,
    // On a busy machine the defaults could pass before Codex has started.
    SERVERFS_CODEX_PROBE_TIMEOUT_SECONDS: '60',
    SERVERFS_CODEX_REQUEST_TIMEOUT_SECONDS: '60',
  };
  const workdir = join(root, 'app');
  const stateDir = join(root, 'state');
  const socketPath = join(stateDir, 'bridge.sock');
  const args = [workdir, '--write', '--agents', 'codex', '--state-dir', stateDir];
  const client = connectBridge({ socketPath, timeoutMs: 60_000 });

  return {
    root,
    workdir,
    stateDir,
    socketPath,
    endpoint,
    env,
    /** For `serve`, `bridge` and `doctor` alike. */
    args,
    client,
    run: (...command: string[]) => runServerFs(command, { env }),
    async startBridge(withArgs = args) {
      const bridge = startServerFs(['bridge', ...withArgs], { env });
      await bridge.waitForLog('startup');
      return bridge;
    },
    submit: async (...steps: Step[]) =>
      (await client.call('task.submit', codexTask(...steps))).task_id,
  };
}

export const codexTask = (...steps: Step[]) =>
  ({
    runtime: 'codex',
    workdir: 'app',
    path: '',
    profile: 'workspace-write',
    prompt: script(...steps),
  }) as const;
