import { readOwnerKey } from '../bridge/owner-key.js';
import { startConsole } from '../console/server.js';
import type { Bridge } from '../contract/bridge.js';
import { messageOf, systemCodeOf } from '../contract/errors.js';
import { wholeNumber } from '../contract/settings/values.js';
import type { Flags } from '../settings/flags.js';
import { parseValue } from '../settings/parse-value.js';
import { SettingsError } from '../settings/settings-error.js';
import { findBridge, reachBridge } from './bridge/find-bridge.js';
import { createLog } from './log.js';
import { printLine } from './print-line.js';
import { stopSignal } from './stop-signal.js';

export interface ConsoleFlags extends Flags {
  readonly port?: string;
}

/** Serves until a signal comes. */
export async function runConsole(flags: ConsoleFlags): Promise<void> {
  const port = parseValue('--port', flags.port ?? '0', wholeNumber(0, 65_535));
  const { stateDir } = findBridge(flags);
  // Looked up for each call, since a Bridge that starts later may put its socket elsewhere.
  const bridge: Bridge = { call: (...call) => reachBridge(findBridge(flags)).call(...call) };
  const signalled = stopSignal();

  const services = { bridge, log: createLog('ERROR'), ownerKey: () => readOwnerKey(stateDir) };
  const running = await startConsole(services, port).catch((error: unknown) => {
    const isOfPort = ['EADDRINUSE', 'EACCES'].includes(systemCodeOf(error) ?? '');
    throw isOfPort ? new SettingsError(`--port: ${messageOf(error)}`) : error;
  });
  printLine(`open this address for the tasks of ${stateDir}. Ctrl+C ends the console.`);
  console.log(running.url);
  await signalled;
  await running.close();
}
