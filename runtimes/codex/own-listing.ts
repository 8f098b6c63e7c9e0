import { isDeepStrictEqual } from 'node:util';
import { execa } from 'execa';
import { z } from 'zod';
import { MAX_CATALOG_MODELS } from '../../contract/limits.js';
import { parseJson } from '../../wire/json.js';
import { LISTING_TIMEOUT_MS, passedIf } from '../live-check.js';
import type { CompareListing } from '../live-facts.js';

const MESSAGES = [
  { id: 'start', method: 'initialize', params: { clientInfo: { name: 'serverfs', version: '1' } } },
  { method: 'initialized' },
  { id: 'list', method: 'model/list', params: { includeHidden: true, limit: MAX_CATALOG_MODELS } },
];

const listing = z.object({
  id: z.literal('list'),
  result: z.object({ data: z.array(z.object({ model: z.string() })) }).optional(),
});

export const compare: CompareListing = async (ids, { bin, cwd, env }) => {
  const options = { cwd, env, extendEnv: false, timeout: LISTING_TIMEOUT_MS, reject: false };
  const server = execa(bin, ['app-server'], options);
  for (const message of MESSAGES) server.stdin.write(`${JSON.stringify(message)}\n`);
  let own: string[] | undefined;
  for await (const line of server) {
    const reply = parseJson(listing, line);
    if (!reply) continue;
    own = reply.result?.data.map(({ model }) => model);
    // Codex exits when its input ends, and not before.
    server.stdin.end();
  }
  return passedIf(isDeepStrictEqual(ids, own), `model/list: ${own?.join(', ') ?? 'no answer'}`);
};
