// What a person may ask of the Bridge from a page: the console, or a card in a chat.
import { z } from 'zod';
import type { Bridge } from './bridge.js';
import { ServerFsError } from './errors.js';
import type { FilterRules } from './filters.js';
import { METHODS, type MethodName, type MethodResult } from './methods.js';
import { parseInput } from './parse-input.js';

/** All that the view of one task reads. */
export const TASK_READS = ['task.get', 'task.diff', 'task.result.read'] as const;

/** A request's id binds an answer to what was shown. These have no such id, so `seen` binds them. */
const ON_WORK = ['task.apply', 'task.undo', 'task.discard'] as const;

export const press = z.object({
  method: z.enum(['task.approval.respond', 'task.question.answer', 'task.cancel', ...ON_WORK]),
  params: z.record(z.string(), z.unknown()),
  /** The `updated_at` of the task as it was shown. */
  seen: z.string(),
});
export type Press = z.infer<typeof press>;

/** What the server adds to a page's parameters. The page cannot choose these. */
export interface Standing {
  readonly task_id?: string;
  readonly owner_key?: string | undefined;
  readonly filters?: FilterRules;
}

export function callAsPerson<M extends MethodName>(
  bridge: Bridge,
  { method, params }: { method: M; params: Press['params'] },
  standing: Standing,
  signal?: AbortSignal,
): Promise<MethodResult<M>> {
  const schema: z.ZodObject = METHODS[method].params;
  const added = Object.entries(standing).filter(([name]) => name in schema.shape);
  const input = parseInput(schema, { ...params, ...Object.fromEntries(added) });
  return bridge.call(method, input as never, signal);
}

/** Returns a function that passes each press on to the Bridge, at most once. */
export function acceptPresses(
  bridge: Bridge,
): (pressed: Press, standing: Standing) => Promise<Record<string, unknown>> {
  const underWay = new Set<string>();
  return async (pressed, standing) => {
    if (!ON_WORK.some((method) => method === pressed.method))
      return callAsPerson(bridge, pressed, standing);
    const params = { task_id: pressed.params.task_id };
    const task_id = standing.task_id ?? parseInput(METHODS['task.get'].params, params).task_id;
    if (underWay.has(task_id)) throw outOfDate();
    underWay.add(task_id);
    try {
      const task = await bridge.call('task.get', { task_id });
      if (task.updated_at !== pressed.seen) throw outOfDate();
      return await callAsPerson(bridge, pressed, standing);
    } finally {
      underWay.delete(task_id);
    }
  };
}

const outOfDate = (): ServerFsError =>
  new ServerFsError('REQUEST_STALE', 'the task has changed since it was shown. Nothing was done.');

/** What a card is told as `serverfs/card` in the `_meta` of its result, which no model is given. */
export interface CardPass {
  readonly task_id: string;
  readonly key: string;
  readonly is_owner: boolean;
  readonly console_url?: string | undefined;
}
