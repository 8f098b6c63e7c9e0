import { execa } from 'execa';
import { z } from 'zod';
import { MAX_CATALOG_MODELS } from '../../contract/limits.js';
import type { CodexSettings, Environment, RuntimeSettings } from '../../settings/settings.js';

/*
 * What a provider's CLI lists when it is asked directly. This shares no code with the adapters on
 * purpose: it is the second opinion that their catalogs are compared with.
 */

interface Place {
  readonly cwd: string;
  readonly env: Environment;
}

const TIMEOUT_MS = 30_000;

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
export async function listCodexModels(
  codex: CodexSettings,
  { cwd, env }: Place,
): Promise<string[]> {
  const server = execa(codex.bin, ['app-server'], {
    cwd,
    env: { ...env, CODEX_HOME: codex.home ?? env.CODEX_HOME },
    extendEnv: false,
    timeout: TIMEOUT_MS,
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
        // Leaving the loop would wait for an exit that only the end of its input brings.
        if (nextCursor && ids.length < MAX_CATALOG_MODELS) list(nextCursor);
        else server.stdin.end();
      }
    }
  } finally {
    server.kill();
  }
  return ids.slice(0, MAX_CATALOG_MODELS);
}

/** What `qodercli --list-models` prints, or `undefined` if it fails. */
export async function listQoderModels(
  qoder: RuntimeSettings,
  place: Place,
): Promise<string | undefined> {
  const { failed, stdout } = await execa(qoder.bin, ['--list-models'], {
    ...place,
    extendEnv: false,
    stdin: 'ignore',
    timeout: TIMEOUT_MS,
    reject: false,
  });
  return failed ? undefined : stdout;
}
