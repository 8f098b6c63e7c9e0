import { z } from 'zod';
import { ServerFsError } from '../../contract/errors.js';
import { effortError } from '../provider.js';
import type { SessionHost } from '../runtime.js';
import { CODEX } from './about.js';
import type { AppServer } from './app-server.js';
import { listModels } from './list-models.js';

/** Codex takes these as efforts, but they change how it works, and its model gets another value. */
const MODES = new Map([
  ['ultra', 'it hands work to subagents by itself'],
  ['persistent', 'it keeps working on a long task'],
]);

const efforts = z.object({ supported: z.array(z.string()) });

/**
 * Codex sends on any text as an effort, so it is checked against the catalog. A model that is not
 * in the catalog gets the effort as it is, and its provider decides.
 */
export async function checkEffort(
  server: AppServer,
  host: SessionHost,
  { effort, model }: { readonly effort: string; readonly model: string },
): Promise<void> {
  const entry = (await listModels(server)).models.find(({ id }) => id === model);
  const supported = efforts.safeParse(entry?.reasoning).data?.supported;
  if (supported && !supported.includes(effort)) throw effortError(CODEX, effort, supported, model);

  const mode = MODES.get(effort);
  if (!mode) return;
  if (!supported) {
    throw new ServerFsError(
      'AGENT_EFFORT_NOT_SUPPORTED',
      `${CODEX.title} does not list "${effort}" for ${model}, and would send it another effort. Choose another effort or model, or leave effort out.`,
    );
  }
  host.warn(
    'effort_is_mode',
    `"${effort}" is a mode of ${CODEX.title}, in which ${mode}. It sends ${model} an effort of its own choice, and does not say which. For an exact effort, use one of ${supported.filter((each) => !MODES.has(each)).join(', ')}.`,
  );
}
