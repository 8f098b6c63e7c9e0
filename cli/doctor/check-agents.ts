import { existsSync, lstatSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { askVersionAlone, type Confine } from '../../actors/probe-job.js';
import { readOwner } from '../../bridge/ownership.js';
import { connectBridge, wasNeverSent } from '../../bridge/socket/client.js';
import { assertSafeFolder } from '../../bridge/socket/socket-file.js';
import { messageOf, systemCodeOf } from '../../contract/errors.js';
import type { RuntimeEntry } from '../../contract/runtimes.js';
import { removeTree } from '../../files/remove-tree.js';
import { loadRuntimes } from '../../runtimes/load-runtimes.js';
import { Sandboxes } from '../../sandbox/sandboxes.js';
import { confineWithoutWorkdir } from '../../sandbox/without-workdir.js';
import type { AgentWorkdir, BridgeSettings } from '../../settings/settings.js';
import { BRIDGE_UNIT } from '../init/units.js';
import { createLog } from '../log.js';
import { checkLock } from './check-lock.js';
import { checkRunning } from './check-running.js';
import { checkDatabase, checkOwnFolder } from './check-state.js';
import { restart } from './check-units.js';
import { type Finding, fail, failWith, ok, warn } from './finding.js';
import type { Agents } from './read-setup.js';

const TIMEOUT_MS = 30_000;
const START = 'Start it: `serverfs bridge` with these arguments, or its systemd unit.';

/** Asks the running Bridge, whose PATH and files count. If none runs, checks that one could start. */
export async function checkAgents(
  agents: Agents,
  workdirs: readonly AgentWorkdir[],
): Promise<Finding[]> {
  const { stateDir } = agents.kind === 'remote' ? agents : agents.settings;
  const socketPath = socketOf(agents);
  const locks = workdirs
    .filter(({ readOnly }) => !readOnly)
    .map((each) => checkLock(stateDir, each));
  try {
    const bridge = connectBridge({ socketPath, timeoutMs: TIMEOUT_MS });
    const { runtimes } = await bridge.call('runtime.list', {});
    const running = checkRunning(agents, socketPath);
    return [running, ...locks, ...checkRuntimes(runtimes, workdirs)];
  } catch (error) {
    const cause = wasNeverSent(error) ? systemCodeOf(error.cause) : undefined;
    if (!cause || cause === 'EACCES') {
      const remedy = "Run as the Bridge's user, or see its log.";
      return [failWith('bridge', `${socketPath}: ${cause ?? messageOf(error)}`, remedy)];
    }
  }

  const absent = `none is running at ${socketPath}.`;
  if (agents.kind === 'remote') return [fail('bridge', absent, START)];
  const { settings } = agents;
  const withoutBridge = {
    hosted: ok('bridge', 'none is running yet'),
    service: fail('bridge', absent, restart(BRIDGE_UNIT)),
    standalone: warn(
      'bridge',
      absent,
      `${START} Its server needs SERVERFS_AGENT_BRIDGE_ENABLED=true, which compose.agent.yml sets.`,
    ),
  };
  return [
    withoutBridge[agents.kind],
    checkOwnFolder('state folder', settings.stateDir),
    checkDatabase(settings.stateDir),
    checkSocketPath(settings.socketPath),
    ...locks,
    ...checkRuntimes(await probeRuntimes(settings), workdirs),
  ];
}

/** The owner of the state folder may have been started with its socket elsewhere. */
function socketOf(agents: Agents): string {
  if (agents.kind === 'remote') return agents.socketPath;
  const owned = readOwner(agents.settings.stateDir)?.socketPath;
  return owned !== undefined && existsSync(owned) ? owned : agents.settings.socketPath;
}

function checkSocketPath(path: string): Finding {
  const folder = checkOwnFolder('socket', dirname(path));
  if (folder.status !== 'ok') return folder;
  try {
    assertSafeFolder(dirname(path));
    if (lstatSync(path, { throwIfNoEntry: false })?.isSocket() === false) {
      throw new Error(`${path} is not a socket.`);
    }
    return ok('socket', path);
  } catch (error) {
    return failWith('socket', messageOf(error), 'Remove it, or choose another socket path.');
  }
}

/** The sandboxes get a state folder of their own, so that `doctor` changes nothing in the real one. */
async function probeRuntimes(given: BridgeSettings): Promise<RuntimeEntry[]> {
  const settings = { ...given, stateDir: mkdtempSync(join(tmpdir(), 'serverfs-doctor-')) };
  const sandboxes = new Sandboxes(settings, createLog('ERROR'));
  try {
    return await Promise.all(
      [...(await loadRuntimes(settings))].map(async ([name, runtime]) => {
        const confine: Confine = (scope) =>
          confineWithoutWorkdir({ settings, sandboxes }, scope, name);
        return { name, ...(await runtime.probe(askVersionAlone(confine))) };
      }),
    );
  } finally {
    await removeTree(settings.stateDir);
  }
}

function checkRuntimes(
  entries: readonly RuntimeEntry[],
  workdirs: readonly AgentWorkdir[],
): Finding[] {
  const wanted = new Set(workdirs.flatMap(({ agentRuntimes }) => agentRuntimes));
  return [...wanted].map((name) => {
    const entry = entries.find((each) => each.name === name);
    if (!entry) {
      const detail = 'the running Bridge does not have it enabled.';
      return fail(name, detail, 'Restart the Bridge with these settings.');
    }
    if (entry.available) return ok(name, entry.version ?? 'available');
    const remedy = `Install it, or give its path in SERVERFS_${name.toUpperCase()}_BIN.`;
    return failWith(name, entry.detail ?? 'it is not available.', remedy);
  });
}
