import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { ListToolsResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { MAIN } from '../../test/support/server-process.js';
import { inTurns, type Side, timed } from '../measure.js';
import { connectTo, PEER, type Server } from '../servers.js';
import type { Row } from '../stage.js';
import { ratioLine } from '../table.js';

const TARGET = { against: 'peer', atMost: 1.2 };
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
  const times = await inTurns({ warmUps: 2, rounds: 15 }, startOf(MAIN), startOf(PEER));
  return [ratioLine('Start to the first `tools/list`', times, TARGET)];
};

export const memory: Row = async (stage) => {
  const idleMemoryOf =
    (startServer: (folder: string) => Promise<Server>): Side =>
    async () => {
      const server = await startServer(stage.fixtures.small());
      await setTimeout(SETTLE_MS);
      return server.memory('VmRSS');
    };
  const sizes = await inTurns(
    { warmUps: 0, rounds: 3 },
    idleMemoryOf(stage.serverFs),
    idleMemoryOf(stage.peer),
  );
  return [ratioLine('Idle memory, files only', sizes, { ...TARGET, unit: 'MB' })];
};
