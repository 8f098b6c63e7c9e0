import { z } from 'zod';

const changedFile = z.looseObject({
  path: z.string(),
  change: z.enum(['added', 'modified', 'deleted']),
});
export type ChangedFile = z.infer<typeof changedFile>;

/** The optional fields appear only where they apply. An older Bridge sends no `complete`. */
export const taskChanges = z.looseObject({
  task_id: z.string(),
  files: z.array(changedFile),
  files_truncated: z.boolean(),
  hidden_files: z.number().optional().describe('How many more there are that you may not see.'),
  complete: z.boolean().optional().describe('False if a known change is not covered.'),
  not_covered: z.array(z.string()).describe('What is left out, and why.'),
  note: z.string().optional(),
});
export type TaskChanges = z.infer<typeof taskChanges>;

export const taskDiff = taskChanges.extend({
  in_progress: z.boolean().optional(),
  diff: z.string(),
  offset: z.number(),
  next_offset: z.number().nullable().describe('Pass as `offset` for the rest; null at the end.'),
});
export type TaskDiff = z.infer<typeof taskDiff>;

export const taskUndo = taskChanges.extend({
  dry_run: z.boolean(),
  undone: z.boolean(),
  redone: z.boolean().optional(),
});
export type TaskUndo = z.infer<typeof taskUndo>;

/** How much of a task undo can take back, as far as is known. */
export const undoCoverage = z.object({
  coverage: z.enum(['whole', 'partial', 'unavailable']),
  reason: z.string().optional(),
});
export type UndoCoverage = z.infer<typeof undoCoverage>;

export const undoView = z.looseObject({
  ...undoCoverage.shape,
  state: z.enum(['undone', 'redone', 'partly_undone', 'partly_redone']).optional(),
});
export type UndoView = z.infer<typeof undoView>;
