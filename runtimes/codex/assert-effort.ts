import { z } from 'zod';
import { effortError } from '../provider.js';
import type { AppServer } from './app-server.js';
import { CODEX } from './definition.js';
import { listModels } from './list-models.js';

const efforts = z.object({ supported: z.array(z.string()) });

/**
 * Codex sends on any text as an effort, so it is checked against the catalog. A model that is not
 * in the catalog gets the effort as it is, and its provider decides.
 */
export async function assertEffort(
  server: AppServer,
  effort: string,
  model: string,
): Promise<void> {
  const entry = (await listModels(server)).models.find(({ id }) => id === model);
  const supported = efforts.safeParse(entry?.reasoning).data?.supported;
  if (supported && !supported.includes(effort)) throw effortError(CODEX, effort, supported, model);
}
