import { z } from 'zod';

const changedFile = z.looseObject({
  path: z.string(),
  change: z.enum(['added', 'modified', 'deleted']),
});
export type ChangedFile = z.infer<typeof changedFile>;

const changes = z.looseObject({
  task_id: z.string(),
  files: z.array(changedFile),
  files_truncated: z.boolean(),
  not_covered: z.array(z.string()).describe('What the snapshots leave out.'),
});

export const taskDiff = changes.extend({
  diff: z.string(),
  offset: z.number(),
  next_offset: z.number().nullable().describe('Pass as `offset` for the rest; null at the end.'),
});
export type TaskDiff = z.infer<typeof taskDiff>;

export const taskUndo = changes.extend({ dry_run: z.boolean(), undone: z.boolean() });
export type TaskUndo = z.infer<typeof taskUndo>;
