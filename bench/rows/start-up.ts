import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { ListToolsResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { MAIN } from '../../test/support/server-process.js';
import { SMALL_TEXT } from '../fixtures.js';
import { alternate, type Side, timed } from '../measure.js';
import { connectTo, PEER, type Server } from '../servers.js';
import type { Row } from '../stage.js';
import { ratioLine } from '../table.js';

const SETTLE_MS = 500;

export const start: Row = async ({ fixtures }) => {
  const env = { HOME: fixtures.emptyFolder() };
  const args = [fixtures.small()];
  const startOf = (script: string): Side =>
    timed(
      async () => {
        const { client } = await connectTo(script, args, env);
        // `listTools` would go on to compile the output schemas, which is the client's own work.
        return {
          client,
          ...(await client.request({ method: 'tools/list' }, ListToolsResultSchema)),
        };
      },
      async ({ client, tools }) => {
        await client.close();
        assert.ok(tools.some(({ name }) => name === 'read_text_file'));
      },
    );
  const times = await alternate({ warmUps: 1, rounds: 9 }, startOf(MAIN), startOf(PEER));
  return [ratioLine('Start to the first `tools/list`', times, { against: 'peer', atMost: 0.9 })];
};

export const memory: Row = async (stage) => {
  const folder = stage.fixtures.small();
  const sizes = await alternate(
    { warmUps: 0, rounds: 3 },
    async () => idleMemory(await stage.serverFs(folder), { workdir: 'work', path: 'small.txt' }),
    async () => idleMemory(await stage.peer(folder), { path: join(folder, 'small.txt') }),
  );
  return [
    ratioLine('Idle memory, files only', sizes, { against: 'peer', atMost: 1.05, unit: 'MB' }),
  ];
};

/** After one read, since ServerFS loads its file operations only then. */
async function idleMemory(server: Server, request: Record<string, string>) {
  assert.equal((await server.call('read_text_file', request)).content, SMALL_TEXT);
  await setTimeout(SETTLE_MS);
  return server.memory('VmRSS');
}
