import { onTestFinished } from 'vitest';
import { connectBridge } from '../../bridge/socket/client.js';
import { serveBridge } from '../../bridge/socket/server.js';
import type { MethodInput } from '../../contract/methods.js';
import { openPuppetBridge, type PuppetOptions, submission } from '../support/puppet-bridge.js';
import { scratch } from '../support/scratch.js';

export const ROUTES = ['in process', 'over the socket'] as const;
export type Route = (typeof ROUTES)[number];

/** A signal for a request that the provider never takes back. */
export const KEPT = new AbortController().signal;

export const failure = (code: string) => ({ name: 'ServerFsError', code });

/** A puppet Bridge for one test, reached by `route`. Give `root` again to restart it. */
export async function startBridgeFor(route: Route, options: PuppetOptions = {}, root = scratch()) {
  const opened = openPuppetBridge(root, options);
  const { settings, log } = opened;
  const server =
    route === 'over the socket' ? await serveBridge(opened.bridge, settings, log) : undefined;
  const bridge = server
    ? connectBridge({ socketPath: settings.socketPath, timeoutMs: 60_000 })
    : opened.bridge;
  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= opened.bridge.stop().then(() => server?.close()));
  onTestFinished(stop);

  const submit = (more?: Partial<MethodInput<'task.submit'>>) =>
    bridge.call('task.submit', submission(more));
  const get = (task_id: string, wait_seconds = 0) =>
    bridge.call('task.get', { task_id, wait_seconds });
  const events = async (task_id: string) =>
    (await bridge.call('task.events', { task_id, limit: 500 })).events;

  /** A task whose agent has taken the prompt. */
  async function run(more?: Partial<MethodInput<'task.submit'>>) {
    const index = opened.puppets.length;
    const { task_id: id } = await submit(more);
    const puppet = await opened.nth(index);
    puppet.host.started({ sessionId: `session-${index}` });
    return { id, puppet, host: puppet.host };
  }

  async function complete(answer: string, more?: Partial<MethodInput<'task.submit'>>) {
    const { id, puppet } = await run(more);
    puppet.finish(answer);
    return get(id, 45);
  }

  return {
    ...opened,
    root,
    bridge,
    /** The Bridge itself, behind the socket if there is one. */
    hosted: opened.bridge,
    stop,
    submit,
    get,
    events,
    eventTypes: async (id: string) => (await events(id)).map(({ event_type }) => event_type),
    run,
    complete,
  };
}
