import { existsSync, lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  assertSameWorkdirs,
  lacksCopies,
  type Owner,
  readOwner,
  stricterWorkdirs,
} from '../../bridge/ownership.js';
import { connectBridge, wasNeverSent } from '../../bridge/socket/client.js';
import { assertSafeFolder } from '../../bridge/socket/socket-file.js';
import { messageOf, systemCodeOf } from '../../contract/errors.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { BRIDGE_UNIT } from '../init/units.js';
import { checkRuntimes, probeRuntimes } from './check-runtimes.js';
import { checkSandbox } from './check-sandbox.js';
import { checkDatabase, checkOwnFolder } from './check-state.js';
import { checkCopies, checkLocks, checkUndo } from './check-tasks.js';
import { restart } from './check-units.js';
import { type Finding, fail, failWith, ok, warn } from './finding.js';
import type { Agents } from './read-setup.js';

const TIMEOUT_MS = 30_000;
const START = 'Start it: `serverfs bridge` with these arguments, or its systemd unit.';
const RESTART = 'Restart it with these settings.';

export const checkAgents = async (agents: Agents): Promise<Finding[]> => [
  ...(agents.kind === 'remote' ? [] : await checkSandbox(agents.settings)),
  ...checkLocks(agents.settings),
  ...(await checkBridge(agents)),
  ...(await checkUndo(agents.settings)),
  ...(await checkCopies(agents)),
];

/** Asks the running Bridge, whose PATH and files count. If none runs, checks that one could start. */
async function checkBridge({ kind, settings }: Agents): Promise<Finding[]> {
  // The owner of the state folder may have been started with its socket elsewhere.
  const owner = kind === 'remote' ? undefined : readOwner(settings.stateDir);
  const { socketPath } = owner && existsSync(owner.socketPath) ? owner : settings;
  try {
    const bridge = connectBridge({ socketPath, timeoutMs: TIMEOUT_MS });
    const { runtimes } = await bridge.call('runtime.list', {});
    const running =
      (owner && findLack(owner, settings)) ?? ok('bridge', `answers at ${socketPath}`);
    return [running, ...checkRuntimes(runtimes, settings.workdirs)];
  } catch (error) {
    const cause = wasNeverSent(error) ? systemCodeOf(error.cause) : undefined;
    if (!cause || cause === 'EACCES') {
      const remedy = "Run as the Bridge's user, or see its log.";
      return [failWith('bridge', `${socketPath}: ${cause ?? messageOf(error)}`, remedy)];
    }
  }

  const absent = `none is running at ${socketPath}.`;
  if (kind === 'remote') return [fail('bridge', absent, START)];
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
    withoutBridge[kind],
    checkOwnFolder('state folder', settings.stateDir),
    checkDatabase(settings.stateDir),
    checkSocketPath(settings.socketPath),
    ...checkRuntimes(await probeRuntimes(settings), settings.workdirs),
  ];
}

/** What these settings ask for that the running Bridge will not do. */
function findLack(owner: Owner, settings: BridgeSettings): Finding | undefined {
  try {
    assertSameWorkdirs(owner, settings);
  } catch (error) {
    return failWith('bridge', messageOf(error), RESTART);
  }
  const stricter = stricterWorkdirs(owner, settings);
  const lacks = [
    stricter.length > 0 && `allows agents less in ${stricter.join(', ')}`,
    lacksCopies(owner, settings) && 'makes no private copies',
  ].filter(Boolean);
  if (lacks.length === 0) return undefined;
  return warn('bridge', `the running one ${lacks.join(' and ')}.`, RESTART);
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
