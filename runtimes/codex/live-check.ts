import { homedir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { execa } from 'execa';
import { z } from 'zod';
import type { Environment } from '../../contract/environment.js';
import { MAX_CATALOG_MODELS } from '../../contract/limits.js';
import { LISTING_TIMEOUT_MS, type LiveCheck, passedIf } from '../live-check.js';
import type { CodexSettings } from './definition.js';

const SETTINGS_FILES = ['config.toml', 'rules/default.rules'];

export function createLiveCheck(settings: CodexSettings, env: Environment): LiveCheck {
  const home = settings.home || env.CODEX_HOME || join(env.HOME || homedir(), '.codex');
  return {
    settingsFiles: (project) =>
      [home, join(project, '.codex')].flatMap((folder) =>
        SETTINGS_FILES.map((name) => join(folder, name)),
      ),
    sessions: { keptBecause: `Codex indexes its sessions, so those of this run stay in ${home}.` },
    ownListing: {
      title: "The ids are those of Codex's own model/list",
      async compare(ids, cwd) {
        const own = await listIds(settings, cwd, env);
        return passedIf(
          isDeepStrictEqual(ids, own),
          `model/list: ${own.join(', ') || 'no answer'}`,
        );
      },
    },
  };
}

const codexMessage = z.object({
  id: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});
const codexPage = z.object({
  data: z.array(z.object({ model: z.string() })),
  nextCursor: z.string().nullish(),
});

/** The ids in Codex's raw `model/list`, up to the size of a catalog. */
async function listIds(codex: CodexSettings, cwd: string, env: Environment): Promise<string[]> {
  const server = execa(codex.bin, ['app-server'], {
    cwd,
    env: { ...env, CODEX_HOME: codex.home ?? env.CODEX_HOME },
    extendEnv: false,
    timeout: LISTING_TIMEOUT_MS,
    reject: false,
  });
  const send = (message: object): boolean => server.stdin.write(`${JSON.stringify(message)}\n`);
  const list = (cursor?: string): boolean =>
    send({ id: 'list', method: 'model/list', params: { includeHidden: true, cursor } });

  const ids: string[] = [];
  try {
    const clientInfo = { name: 'serverfs-live-check', version: '1' };
    send({ id: 'start', method: 'initialize', params: { clientInfo } });
    for await (const line of server) {
      const { id, result, error } = codexMessage.parse(JSON.parse(line));
      if (error) throw new Error(`Codex refused: ${error.message}`);
      if (id === 'start') {
        send({ method: 'initialized' });
        list();
      } else if (id === 'list') {
        const { data, nextCursor } = codexPage.parse(result);
        ids.push(...data.map(({ model }) => model));
        // Codex exits only when its input ends, and leaving the loop would wait for that exit.
        if (nextCursor && ids.length < MAX_CATALOG_MODELS) list(nextCursor);
        else server.stdin.end();
      }
    }
  } finally {
    server.kill();
  }
  return ids.slice(0, MAX_CATALOG_MODELS);
}
