import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startBridge } from '../../../../actors/start-bridge.js';
import { serveBridge } from '../../../../bridge/socket/server.js';
import type { Bridge } from '../../../../contract/bridge.js';
import { loadRuntimes } from '../../../../runtimes/load-runtimes.js';
import { readBridgeSettings } from '../../../../settings/read-bridge-settings.js';
import { startJevServer } from '../../../support/jev-server.js';
import { type ClientKind, launchServer } from '../../../support/mcp-client.js';
import { memoryLog } from '../../../support/memory-log.js';
import { startModelEndpoint } from '../../../support/model-endpoint.js';
import { createProviders } from '../../../support/providers.js';
import { writeFiles } from '../../../support/scratch.js';

export type Deployment = Awaited<ReturnType<typeof deploy>>;

/**
 * A server and a real Bridge apart, with every call between them recorded. The Bridge allows more
 * than the server, so that a refusal can only be the server's:
 * `app` is writable with Codex, `docs` is for review, `off` has no agents, and `other` is unknown.
 */
export async function deploy(kind?: ClientKind) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'serverfs-')));
  const aliases = ['app', 'docs', 'off', 'other'];
  writeFiles(root, Object.fromEntries(aliases.map((alias) => [`${alias}/src/file`, ''])));
  const [endpoint, jev] = await Promise.all([startModelEndpoint(), startJevServer()]);
  const providers = createProviders(join(root, 'user'), endpoint);

  const stateDir = join(root, 'state');
  const dirs = aliases.map((alias) => join(root, alias));
  const flags = { dirs, stateDir, write: true, extras: true, agents: 'codex,qoder' };
  const read = readBridgeSettings(flags, { ...providers.env, ...jev.env }).bridge;
  const settings = {
    ...read,
    runtimes: { codex: providers.runtimes.codex, qoder: providers.runtimes.qoder },
  };
  const bridge = startBridge(settings, await loadRuntimes(settings), memoryLog());

  const calls: { method: string; params: object; signal?: AbortSignal }[] = [];
  const recorder: Bridge = {
    call(method, params, signal) {
      // The server asks for these around every reply, whatever the tool.
      if (method !== 'bridge.logins') calls.push({ method, params, signal });
      return bridge.call(method, params, signal);
    },
  };
  const socket = await serveBridge(recorder, settings, memoryLog());

  const server = await launchServer(['--extras', '--state-dir', stateDir], {
    client: kind,
    env: {
      SERVERFS_AGENT_BRIDGE_ENABLED: 'true',
      SERVERFS_AGENT_RUNTIMES: 'codex',
      SERVERFS_EXTRA_DENY_GLOBS: '*.private',
      WORKDIR_01_ALIAS: 'app',
      WORKDIR_01_PATH: dirs[0],
      WORKDIR_01_READ_ONLY: 'false',
      WORKDIR_01_AGENT_MODE: 'workspace-write',
      WORKDIR_02_ALIAS: 'docs',
      WORKDIR_02_PATH: dirs[1],
      WORKDIR_02_AGENT_MODE: 'review',
      WORKDIR_03_ALIAS: 'off',
      WORKDIR_03_PATH: dirs[2],
    },
  });

  return {
    root,
    server,
    bridge,
    endpoint,
    jev,
    calls,
    /** The parameters of each call of `method` that crossed the socket. */
    sent: (method: string) =>
      calls.filter((call) => call.method === method).map(({ params }) => params),
    async close() {
      await server.close();
      await bridge.stop();
      await Promise.all([socket.close(), endpoint.close(), jev.close()]);
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
