import type { Bridge } from '../contract/bridge.js';
import { ServerFsError, systemCodeOf } from '../contract/errors.js';
import { DEFAULT_TASK_LIMITS } from '../contract/limits.js';
import { METHODS, type MethodParams, type MethodResult } from '../contract/methods.js';
import { parseInput } from '../contract/parse-input.js';
import { TASK_READS } from '../contract/person.js';
import { json, type Reply, refusal } from './reply.js';

/** All that the page may read. None of them changes a task or a workdir, or starts an agent. */
const READS = [
  'bridge.inspect',
  'bridge.workdirs',
  'task.list',
  'task.events',
  'task.path',
  ...TASK_READS,
] as const;
export type Read = (typeof READS)[number];

/** An inspection is answered from memory, so a Bridge that takes this long counts as stuck. */
const INSPECTION_LIMIT_MS = 4000;

const SILENT =
  'The Bridge is not answering. It may be paused, very busy, or cleaning up after a crash. The page keeps trying.';

/** Passes one call on to the Bridge. `params` is JSON. The status is 502 if no answer came. */
export async function readBridge(
  bridge: Bridge,
  name: string,
  params: string,
  gone: AbortSignal,
): Promise<Reply> {
  const method = READS.find((read) => read === name);
  if (!method) return refusal(403, `The console reads only with ${READS.join(', ')}.`);
  let late: AbortSignal | undefined;
  try {
    const input = parseInput(METHODS[method].params, JSON.parse(params));
    if (method === 'bridge.inspect' && 'wait_seconds' in input) {
      late = AbortSignal.timeout(Math.ceil(input.wait_seconds * 1000) + INSPECTION_LIMIT_MS);
    }
    if (method === 'task.result.read') return json(await readOn(bridge, input as Start, gone));
    return json(await bridge.call(method, input, late ? AbortSignal.any([gone, late]) : gone));
  } catch (error) {
    if (late?.aborted || wasUnanswered(error)) return refusal(502, SILENT);
    throw error;
  }
}

type Start = MethodParams<'task.result.read'>;

/**
 * The Bridge gives 8 MiB in 128 chunks, and a phone would wait for a round trip for each. So the
 * first goes alone, to be shown at once, and all the others together.
 */
async function readOn(
  bridge: Bridge,
  { task_id, offset_bytes }: Start,
  signal: AbortSignal,
): Promise<MethodResult<'task.result.read'>> {
  const { max_result_chunk_bytes: max_bytes } = DEFAULT_TASK_LIMITS;
  let text = '';
  for (let next = offset_bytes; ; ) {
    const params = { task_id, offset_bytes: next, max_bytes };
    const chunk = await bridge.call('task.result.read', params, signal);
    text += chunk.text;
    next = chunk.next_offset_bytes;
    if (chunk.eof || offset_bytes === 0) return { ...chunk, offset_bytes, text };
  }
}

/**
 * Whether the Bridge is there but silent. The socket client's message for that is meant for a
 * model, so the page gets `SILENT` instead. The error has a cause only if the client could not
 * connect, and `EAGAIN` means that the Bridge accepts no connections.
 */
const wasUnanswered = (error: unknown): boolean =>
  error instanceof ServerFsError &&
  error.code === 'AGENT_BRIDGE_UNAVAILABLE' &&
  (error.cause === undefined || systemCodeOf(error.cause) === 'EAGAIN');
