import { setPassword } from '../../oauth/password.js';
import { fetchVia } from '../../test/oauth/support/http.js';
import { PASSWORD, registeredClient } from '../../test/oauth/support/oauth-client.js';
import { connectOverHttp, toolCaller } from '../../test/support/mcp-client.js';
import { spawnServerFs } from '../../test/support/server-process.js';
import { alternate, type Side } from '../measure.js';
import type { Caller } from '../servers.js';
import type { Row, Stage } from '../stage.js';
import { amount, ratioLine, withinLine } from '../table.js';
import { readSmallFile, searchDeepTree, statSmallFile } from '../work.js';

/** Nothing resolves this name. The client goes straight to the port, as a proxy there would. */
const origin = 'https://serverfs.test';

/** A server with OAuth, and a client that has registered, logged in and been granted `read`. */
async function logIn(stage: Stage, folder: string): Promise<Caller> {
  const stateDir = stage.fixtures.emptyFolder();
  await setPassword(stateDir, PASSWORD);
  const flags = ['--state-dir', stateDir, '--http', '0', '--public-url', origin];
  const server = spawnServerFs([`work=${folder}`, ...flags]);
  stage.closeAtEnd({ close: server.stop });
  const url = String((await server.waitForLog('startup')).url);
  const app = await registeredClient({ origin, fetch: fetchVia(Number(new URL(url).port)) });
  const client = await connectOverHttp(url, (await app.logIn()).access_token);
  stage.closeAtEnd(client);
  return toolCaller(client);
}

export const http: Row = async (stage) => {
  const small = stage.fixtures.small();
  const [overHttp, overStdio] = [await logIn(stage, small), await stage.serverFs(small)];
  async function smallCall(work: string, sideOf: (server: Caller) => Side) {
    const rounds = { warmUps: 200, rounds: 300 };
    const [ours, stdio] = await alternate(rounds, sideOf(overHttp), sideOf(overStdio));
    const reference = `${amount(stdio, 'ms')} (stdio)`;
    return withinLine(`${work} over HTTP with OAuth`, ours, { atMost: 10, reference });
  }

  const { folder } = stage.fixtures.deep();
  const searches = await alternate(
    { warmUps: 2, rounds: 7 },
    searchDeepTree(await logIn(stage, folder)),
    searchDeepTree(await stage.serverFs(folder)),
  );
  return [
    await smallCall('Stat a file', statSmallFile),
    await smallCall('Read a 4 KB file', readSmallFile),
    ratioLine('Search the deep tree that way', searches, { against: 'stdio', atMost: 1.1 }),
  ];
};
