import { EventEmitter, once } from 'node:events';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { serveBridge } from '../../bridge/socket/server.js';
import type { Bridge } from '../../contract/bridge.js';
import { startBridgeFor } from '../actors/bridge-fixture.js';
import type { PuppetOptions } from '../support/puppet-bridge.js';
import type { ServerProcess } from '../support/server-process.js';

/** Beside a browser, the default limits could pass before Codex has started. */
export const LONG_TIMEOUTS = {
  SERVERFS_CODEX_PROBE_TIMEOUT_SECONDS: '60',
  SERVERFS_CODEX_REQUEST_TIMEOUT_SECONDS: '60',
};

/** The address that a `serverfs console` prints. */
export async function addressOf({ child, lines }: ServerProcess) {
  for await (const line of createInterface({ input: child.stdout })) return line;
  throw new Error(`the console did not start:\n${lines.join('\n')}`);
}

/** A puppet Bridge on the socket in `root`/state, which tells what it is asked there. */
export async function startWatchedBridge(root: string, options: PuppetOptions = {}) {
  // Only with extras does a task have a title.
  const puppet = await startBridgeFor('in process', { extras: true, ...options }, root);
  const calls: { method: string; params: object; isOpen: boolean }[] = [];
  const changes = new EventEmitter();
  const watched: Bridge = {
    call(method, params, signal) {
      const call = { method, params, isOpen: true };
      calls.push(call);
      changes.emit('change');
      return puppet.bridge.call(method, params, signal).finally(() => {
        call.isOpen = false;
        changes.emit('change');
      });
    },
  };
  const server = await serveBridge(watched, puppet.settings, puppet.log);
  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= puppet.stop().then(() => server.close()));
  onTestFinished(stop);

  async function until(isReady: () => boolean) {
    while (!isReady()) await once(changes, 'change');
  }
  const isWaiting = () => calls.some(({ isOpen, params }) => isOpen && 'after_version' in params);
  return {
    ...puppet,
    calls,
    stop,
    untilWatched: () => until(isWaiting),
    untilLeftAlone: () => until(() => calls.every(({ isOpen }) => !isOpen)),
  };
}
