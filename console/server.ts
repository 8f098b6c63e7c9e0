import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Bridge } from '../contract/bridge.js';
import { messageOf } from '../contract/errors.js';
import { readAssets } from './assets.js';
import { type ChartName, isChartName } from './charts/charts.js';
import { createTestPaths } from './charts/test-paths.js';
import { checkRequest } from './check-request.js';
import { readBridge } from './read-bridge.js';
import { json, type Reply, refusal, send } from './reply.js';

export interface RunningConsole {
  /** It holds the token. */
  readonly url: string;
  close(): Promise<void>;
}

export interface ConsoleOptions {
  readonly port: number;
  /** What points `serverfs tasks` at the same Bridge, quoted for a shell. */
  readonly bridgeFlags: string;
}

/** Serves the page on loopback. The Bridge hears from it only while a request of the page is open. */
export async function startConsole(
  bridge: Bridge,
  { port, bridgeFlags }: ConsoleOptions,
): Promise<RunningConsole> {
  const token = randomBytes(24).toString('base64url');
  const assets = readAssets();
  const testPaths: Partial<Record<ChartName, Reply>> = {};

  async function answer(target: string, signal: AbortSignal): Promise<Reply> {
    const { pathname, searchParams } = new URL(target, `http://${HOST}`);
    const [, , section, name = ''] = pathname.split('/');
    if (section === 'bridge') {
      return readBridge(bridge, name, searchParams.get('params') ?? '{}', signal);
    }
    if (section === 'bridge-flags') return json(bridgeFlags);
    if (section === 'test-paths' && isChartName(name))
      return (testPaths[name] ??= json(createTestPaths(name)));
    // Without the last slash, the page's relative addresses would lose the token.
    if (section === undefined) return { ...refusal(307, ''), headers: { location: `/${token}/` } };
    return assets.get(section) ?? refusal(404, 'The console has no such page.');
  }

  const server = createServer((request, response) => {
    const refused = checkRequest(request, token);
    if (refused) return send(response, refused);
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    void answer(request.url ?? '', gone.signal)
      .catch((error: unknown) => refusal(500, messageOf(error)))
      .then((reply) => send(response, reply));
  });
  await once(server.listen(port, HOST), 'listening');

  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}/${token}/`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

const HOST = '127.0.0.1';
