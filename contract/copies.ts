import { z } from 'zod';
import { taskChanges } from './changes.js';

/** What the view and the list say of a task that runs in a private copy. */
export const isolation = z.object({
  isolated: z.boolean().optional(),
  in_copy_of: z.string().optional().describe('The task whose private copy this one ran in.'),
  applied: z.boolean().optional().describe("The isolated task's work is in the workdir."),
  nothing_to_apply: z
    .boolean()
    .optional()
    .describe('Its copy has nothing that an apply would bring.'),
  partly_applied: z.boolean().optional().describe('An apply, or its undo, was cut short.'),
  edited_since_apply: z.boolean().optional().describe('It was applied, and its copy edited since.'),
  discarded: z.boolean().optional().describe('Its private copy has been discarded.'),
});
export type Isolation = z.infer<typeof isolation>;

export const resolution = z
  .strictObject({
    path: z.string().max(4096).describe('A path in conflict. With `use`, a folder of them too.'),
    use: z.enum(['task', 'workdir']).optional().describe("Take that side's whole file."),
    content: z.string().optional().describe("Or the file's whole new text."),
  })
  .refine(({ use, content }) => (use === undefined) !== (content === undefined), {
    error: 'give either `use` or `content`',
  });
export type Resolution = z.infer<typeof resolution>;

export const taskApply = taskChanges.extend({
  dry_run: z.boolean(),
  applied: z.boolean(),
  change_id: z.string().optional(),
});
export type TaskApply = z.infer<typeof taskApply>;

export const taskDiscard = z.looseObject({
  task_id: z.string(),
  discarded: z.literal(true),
  freed_bytes: z.number(),
  note: z.string().optional(),
});

/** Where a private copy lies, for a server's own file tools. No chat sees this. */
export const openedCopy = z.looseObject({
  /** Stands for the workdir's root. */
  root: z.string(),
  /** The folders that its repositories may read objects from. */
  lenders: z.array(z.string()),
  /** What it only borrows from the workdir. */
  lent: z.array(z.string()),
});

export const copiesUse = z.object({
  count: z.number(),
  size_bytes: z.number(),
  limit_bytes: z.number(),
});
export type CopiesUse = z.infer<typeof copiesUse>;
