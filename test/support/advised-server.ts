import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startJevServer } from './jev-server.js';
import { launchServer } from './mcp-client.js';
import { startModelEndpoint } from './model-endpoint.js';
import { createProviders } from './providers.js';

export type AdvisedServer = Awaited<ReturnType<typeof launchAdvisedServer>>;

/** `serverfs` on the workdir `shop`, with all three runtimes, a scripted model and the Jev stand-in. */
export async function launchAdvisedServer(env: Record<string, string | undefined> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'serverfs-')));
  const workdir = join(root, 'shop');
  const stateDir = join(root, 'state');
  mkdirSync(join(workdir, 'api'), { recursive: true });

  const [jev, endpoint] = await Promise.all([startJevServer(), startModelEndpoint()]);
  const providers = createProviders(root, endpoint);
  const server = await launchServer(
    [workdir, '--write', '--extras', '--agents', 'codex,claude,qoder', '--state-dir', stateDir],
    { env: { ...providers.env, ...jev.env, SERVERFS_LOG_LEVEL: 'DEBUG', ...env } },
  );

  return {
    root,
    workdir,
    stateDir,
    jev,
    endpoint,
    providers,
    server,
    /** Returns once the task has ended or needs an answer. */
    submit: (args: Record<string, unknown>) =>
      server.call('submit_agent_task', { workdir: 'shop', wait_seconds: 45, ...args }),
    async close() {
      await server.close();
      await Promise.all([jev.close(), endpoint.close()]);
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
