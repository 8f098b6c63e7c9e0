import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Bridge } from '../contract/bridge.js';
import type { Log } from '../contract/log.js';
import { parseInput } from '../contract/parse-input.js';
import { acceptPresses, press } from '../contract/person.js';
import { readAssets } from './assets.js';
import { type ChartName, isChartName } from './charts/charts.js';
import { createTestPaths } from './charts/test-paths.js';
import { readBridge } from './read-bridge.js';
import { readJson } from './read-json.js';
import { failure, json, type Reply, refusal, send } from './reply.js';

export interface ConsoleServices {
  readonly bridge: Bridge;
  readonly log: Log;
  /** Read at each press, since each start of a Bridge makes a new key. */
  readonly ownerKey: () => string | undefined;
}

/** A request, with its address below the console's own. */
export interface Visit {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly path: string;
}

/** What differs between the console on loopback and the public one. */
export interface Door {
  /** The origin of the console's own page. */
  originOf(request: IncomingMessage): string;
  /** Answers in the console's place, unless the visitor is the owner. */
  admit?(visit: Visit): Promise<Reply | undefined>;
}

/** Serves a request whose path starts with `base`. The page's own files hold no data, so anybody gets them. */
export function createRoutes(
  { bridge, log, ownerKey }: ConsoleServices,
  base: string,
  door: Door,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  const assets = readAssets();
  const passOn = acceptPresses(bridge);
  const testPaths: Partial<Record<ChartName, Reply>> = {};

  async function takePress(request: IncomingMessage): Promise<Reply> {
    const pressed = parseInput(press, await readJson(request));
    const result = await passOn(pressed, { owner_key: ownerKey() });
    const { task_id, request_id, decision } = pressed.params as Record<string, string | undefined>;
    log.audit('console_press', { method: pressed.method, task_id, request_id, decision });
    return json(result);
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<Reply> {
    const [pathname = '', query] = request.url?.split('?') ?? [];
    // Without the last slash, the page's relative addresses would lose `base`.
    if (pathname === base) return { ...refusal(307, ''), headers: { location: `${base}/` } };
    const path = pathname.slice(base.length + 1);
    const isRead = request.method === 'GET';
    const asset = assets.get(path);
    if (isRead && asset) return asset;
    if (!isRead && request.headers.origin !== door.originOf(request))
      return refusal(403, "Only the console's own page may send this.");
    const atDoor = await door.admit?.({ request, response, path });
    if (atDoor) return atDoor;

    if (request.method === 'POST' && path === 'press') return takePress(request);
    if (!isRead) return refusal(405, 'This can only be read.');
    const [section, name = ''] = path.split('/');
    if (section === 'test-paths' && isChartName(name))
      return (testPaths[name] ??= json(createTestPaths(name)));
    if (section !== 'bridge') return refusal(404, 'The console has no such page.');
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    return readBridge(bridge, name, new URLSearchParams(query).get('params') ?? '{}', gone.signal);
  }

  return async (request, response) =>
    send(response, await answer(request, response).catch(failure));
}
