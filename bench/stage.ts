import { startModelEndpoint } from '../test/support/model-endpoint.js';
import { createProviders } from '../test/support/providers.js';
import { MAIN } from '../test/support/server-process.js';
import type { Fixtures } from './fixtures.js';
import { connectTo, PEER } from './servers.js';
import type { Line } from './table.js';

export type Row = (stage: Stage) => Promise<Line[]>;
export type Stage = Awaited<ReturnType<typeof createStage>>;

/** What one row works with. Each server that it starts has a home of its own, and ends with it. */
export async function createStage(fixtures: Fixtures) {
  const endpoint = await startModelEndpoint();
  const running: { close(): Promise<unknown> }[] = [endpoint];
  const newUser = () => createProviders(fixtures.emptyFolder(), endpoint);

  async function start(script: string, args: string[], env = {}) {
    const server = await connectTo(script, args, { ...newUser().env, ...env });
    running.push(server.client);
    // From here on the client checks each result against its tool's output schema.
    await server.client.listTools();
    return server;
  }

  return {
    fixtures,
    endpoint,
    newUser,
    /** `folder` gets the alias `work`. */
    serverFs: (folder: string, ...args: string[]) => start(MAIN, [`work=${folder}`, ...args]),
    serverFsWith: (env: object, folder: string, ...args: string[]) =>
      start(MAIN, [`work=${folder}`, ...args], env),
    closeAtEnd: (each: (typeof running)[number]) => running.push(each),
    peer: (folder: string) => start(PEER, [folder]),
    async close() {
      for (const each of running.toReversed()) await each.close();
    },
  };
}
