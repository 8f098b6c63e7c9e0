import type { Bridge } from '../contract/bridge.js';
import { messageOf, ServerFsError } from '../contract/errors.js';
import { METHODS } from '../contract/methods.js';
import { parseInput } from '../contract/parse-input.js';
import { json, type Reply, refusal } from './reply.js';

/** All that the page may ask. None of them changes anything or starts a process. */
const READS = ['bridge.inspect', 'task.list', 'task.get', 'task.events', 'task.path'] as const;
export type Read = (typeof READS)[number];

/** Passes one call on to the Bridge. `params` is JSON. */
export async function readBridge(
  bridge: Bridge,
  name: string,
  params: string,
  signal: AbortSignal,
): Promise<Reply> {
  const method = READS.find((read) => read === name);
  if (!method) return refusal(403, `The console only reads, with ${READS.join(', ')}.`);
  try {
    const input = parseInput(METHODS[method].params, JSON.parse(params));
    return json(await bridge.call(method, input, signal));
  } catch (error) {
    return refusal(statusOf(error), messageOf(error));
  }
}

function statusOf(error: unknown): number {
  const code = error instanceof ServerFsError ? error.code : undefined;
  if (error instanceof SyntaxError || code === 'INVALID_REQUEST') return 400;
  return code === 'AGENT_TASK_NOT_FOUND' ? 404 : 502;
}
