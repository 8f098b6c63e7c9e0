import { z } from 'zod';
import { taskChanges } from './changes.js';

/** What the view and the list say of a task that runs in a private copy. */
export const isolation = z.object({
  isolated: z.boolean().optional(),
  applied: z.boolean().optional().describe("The isolated task's work is in the workdir."),
  nothing_to_apply: z.boolean().optional().describe('It made no change that an apply would bring.'),
  partly_applied: z.boolean().optional().describe('An apply, or its undo, was cut short.'),
  discarded: z.boolean().optional().describe('Its private copy has been removed.'),
});
export type Isolation = z.infer<typeof isolation>;

export const taskApply = taskChanges.extend({ dry_run: z.boolean(), applied: z.boolean() });
export type TaskApply = z.infer<typeof taskApply>;

export const taskDiscard = z.looseObject({
  task_id: z.string(),
  discarded: z.literal(true),
  freed_bytes: z.number(),
  note: z.string().optional(),
});
export type TaskDiscard = z.infer<typeof taskDiscard>;

export const copiesUse = z.object({
  count: z.number(),
  size_bytes: z.number(),
  limit_bytes: z.number(),
});
export type CopiesUse = z.infer<typeof copiesUse>;
