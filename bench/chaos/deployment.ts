import assert from 'node:assert/strict';
import { launchServer, type RunningServer } from '../../test/support/mcp-client.js';
import { type ServerProcess, spawnServerFs } from '../../test/support/server-process.js';

/**
 * `hosted`: one process. `apart`: `serverfs bridge`, and a server that only connects to it.
 * `joined`: two servers on one state folder, of which the second takes over from the first.
 */
export const TOPOLOGIES = ['hosted', 'apart', 'joined'] as const;

/** Where a server offers OAuth. Nothing resolves this name. */
export const PUBLIC_URL = 'https://serverfs.test';

export interface Layout {
  readonly topology: (typeof TOPOLOGIES)[number];
  readonly transport: 'stdio' | 'http';
  readonly runtime: 'codex' | 'claude' | 'small';
}

interface Places {
  readonly workdir: string;
  readonly stateDir: string;
  readonly env: Record<string, string>;
}

export type Deployment = ReturnType<typeof createDeployment>;

/** The ServerFS processes of one site, and the client that talks to them. */
export function createDeployment({ topology, transport, runtime }: Layout, places: Places) {
  const common = [
    '--state-dir',
    places.stateDir,
    '--extras',
    '--command',
    'sh=sh ...',
    '--command',
    'check=sh check.sh',
  ];
  const hosting = [`app=${places.workdir}`, '--write', '--agents', runtime, ...common];
  const connecting = {
    SERVERFS_AGENT_BRIDGE_ENABLED: 'true',
    SERVERFS_AGENT_BRIDGE_SOCKET: `${places.stateDir}/bridge.sock`,
    WORKDIR_01_ALIAS: 'app',
    WORKDIR_01_PATH: places.workdir,
    WORKDIR_01_READ_ONLY: 'false',
    WORKDIR_01_AGENT_MODE: 'workspace-write',
    WORKDIR_01_AGENT_RUNTIMES: runtime,
  };
  const started: (ServerProcess | RunningServer)[] = [];
  const running: { bridge?: ServerProcess; server?: RunningServer } = {};

  let moreFlags: string[] = [];

  function spawnBridge() {
    running.bridge = spawnServerFs(['bridge', ...hosting], { env: places.env });
    started.push(running.bridge);
    return running.bridge;
  }

  async function startServer() {
    const [args, env] = topology === 'apart' ? [common, connecting] : [hosting, places.env];
    running.server = await launchServer([...args, '--git', ...moreFlags], { transport, env });
    started.push(running.server);
    return running.server;
  }

  const end = (process: (typeof started)[number]) =>
    'close' in process ? process.close() : process.stop();

  return {
    get bridge() {
      return running.bridge!;
    },
    get server() {
      return running.server!;
    },
    spawnBridge,

    /** Starts whatever is not running. */
    async start() {
      // Closing its client fails the calls that a dead server will never answer.
      if (running.server && !isAlive(running.server)) await running.server.close();
      if (!isAlive(running.bridge)) {
        if (topology === 'hosted') running.bridge = await startServer();
        else if (topology === 'apart') spawnBridge();
        else if (isAlive(running.server)) running.bridge = running.server;
        else running.bridge = await startServer();
        await running.bridge!.waitForLog('bridge_listening');
      }
      const isDoubling = topology === 'joined' && running.server === running.bridge;
      if (!isAlive(running.server) || isDoubling) await startServer();
    },

    /** Restarts with OAuth for as long as `work` runs. Loading it would double the cost of each start. */
    async withOauth<T>(work: () => Promise<T>) {
      moreFlags = ['--public-url', PUBLIC_URL];
      await this.stop();
      await this.start();
      return work().finally(() => (moreFlags = []));
    },

    assertAlive(except?: ServerProcess) {
      for (const [role, process] of Object.entries(running)) {
        assert(process === except || isAlive(process), `the ${role} ended by itself`);
      }
    },

    /** The newest first, so that nobody takes over. */
    async stop() {
      for (const process of started.toReversed()) await end(process);
      delete running.bridge;
      delete running.server;
    },

    /** What the last few processes wrote, less the audit. */
    lastWords: () =>
      started.slice(-3).flatMap(({ pid, lines }) =>
        lines
          .filter((line) => !line.includes('"tool_call"'))
          .slice(-8)
          .map((line) => `${pid}: ${line}`),
      ),
  };
}

const isAlive = (process: ServerProcess | undefined) =>
  process?.child.exitCode === null && process.child.signalCode === null;
