import { z } from 'zod';
import type { SessionTask } from '../runtime.js';
import type { AppServer } from './app-server.js';

const configured = z.object({
  config: z.object({ projects: z.record(z.string(), z.unknown()).nullish() }),
});

/**
 * Codex keeps trust by folder, and trust decides its default sandbox and whether it reads the
 * project's settings. This gives a private copy the trust of its original, for one thread only.
 */
export async function carryTrust(server: AppServer, { copy }: SessionTask): Promise<object> {
  if (!copy) return {};
  const { config } = await server.request('config/read', {}, configured);
  const carried = Object.entries(config.projects ?? {})
    .filter(([folder]) => `${folder}/`.startsWith(`${copy.of}/`))
    .map(([folder, trust]) => [copy.folder + folder.slice(copy.of.length), trust] as const);
  return { projects: Object.fromEntries(carried) };
}
