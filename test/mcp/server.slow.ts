import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { createServerFactory } from '../../mcp/server.js';
import { listenOnHttp } from '../../mcp/transports/http.js';
import { serveSettings } from '../settings/read.js';
import { memoryLog } from '../support/memory-log.js';

setFlagsFromString('--expose-gc');
const collectGarbage: () => void = runInNewContext('gc');

test('clients that initialize and never close leave nothing behind', {
  timeout: 300_000,
}, async () => {
  const log = memoryLog();
  const factory = createServerFactory(serveSettings({}).server, [], log);
  const made: WeakRef<object>[] = [];
  const watched = () => {
    const server = factory();
    made.push(new WeakRef(server));
    return server;
  };
  const options = { host: '127.0.0.1', port: 0, key: undefined, allowedHosts: [], maxBytes: 1000 };
  const endpoint = await listenOnHttp(watched, options, log);
  onTestFinished(() => endpoint.close());

  const params = {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'a', version: '1' },
  };
  for (let id = 0; id < 5000; id++) {
    const response = await fetch(String(endpoint.fields.url), {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
      },
      body: JSON.stringify({ jsonrpc: '2.0', id, method: 'initialize', params }),
    });
    expect(await response.text()).toContain('"name":"ServerFS"');
  }

  collectGarbage();
  expect(made).toHaveLength(5000);
  // An open connection may still refer to its last request.
  expect(made.filter((server) => server.deref()).length).toBeLessThan(10);
});
