import { hostBridge } from '../../actors/takeover/host-bridge.js';
import { readOwner } from '../../bridge/ownership.js';
import { ServerFsError } from '../../contract/errors.js';
import type { Flags } from '../../settings/flags.js';
import { createLog } from '../log.js';
import { stopSignal } from '../stop-signal.js';
import { keepWorkdirsOffPath } from '../trusted-path.js';
import { readStandalone } from './read-standalone.js';

/** Runs the Bridge on its socket until a signal comes. */
export async function runBridge(flags: Flags): Promise<void> {
  const { bridge: settings, logLevel, notices } = readStandalone(flags);
  keepWorkdirsOffPath(settings.workdirs);
  const log = createLog(logLevel);
  const signalled = stopSignal();

  const bridge = await hostBridge(settings, log);
  if (!bridge) throw alreadyOwned(settings.stateDir);
  for (const notice of notices) log.warn('setting_ignored', { notice });
  log.info('startup', {
    workdirs: settings.workdirs.length,
    runtimes: Object.keys(settings.runtimes),
  });

  const reason = await signalled;
  await bridge.stop();
  log.info('shutdown', { reason });
}

function alreadyOwned(stateDir: string): ServerFsError {
  const pid = readOwner(stateDir)?.pid;
  return new ServerFsError(
    'SOCKET_PATH_IN_USE',
    `a Bridge${pid ? ` in process ${pid}` : ''} already owns ${stateDir}. Stop it, or give this one a folder of its own with --state-dir.`,
  );
}
