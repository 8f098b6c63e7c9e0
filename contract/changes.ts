import { z } from 'zod';
import { filterRules } from './filters.js';

const changedFile = z.looseObject({
  path: z.string(),
  change: z.enum(['added', 'modified', 'deleted']),
});
export type ChangedFile = z.infer<typeof changedFile>;

const changeFiles = z.object({
  files: z.array(changedFile),
  files_truncated: z.boolean(),
  hidden_files: z.number().optional().describe('How many more there are that you may not see.'),
});
export type ChangeFiles = z.infer<typeof changeFiles>;

const summary = {
  ...changeFiles.shape,
  complete: z.boolean().optional().describe('False if a change is not covered, or may not be.'),
  not_covered: z.array(z.string()).describe('What is left out, and why.'),
  note: z.string().optional(),
};

const diffPage = {
  in_progress: z.boolean().optional(),
  diff: z.string(),
  offset: z.number(),
  next_offset: z.number().nullable().describe('Pass as `offset` for the rest; null at the end.'),
};

const undoOutcome = {
  dry_run: z.boolean(),
  undone: z.boolean(),
  redone: z.boolean().optional(),
  change_id: z.string().nullish().describe('Of this undo or redo, if it changed anything.'),
};

export const changeSummary = z.object(summary);
export type ChangeSummary = z.infer<typeof changeSummary>;

export const changeDiff = changeSummary.extend(diffPage);
export type ChangeDiff = z.infer<typeof changeDiff>;

export const changeUndo = changeSummary.extend(undoOutcome);
export type ChangeUndo = z.infer<typeof changeUndo>;

export const taskChanges = z.looseObject({ task_id: z.string(), ...summary });

export const taskDiff = taskChanges.extend(diffPage);
export type TaskDiff = z.infer<typeof taskDiff>;

export const taskUndo = taskChanges.extend(undoOutcome);

export const diffRequest = z.strictObject({
  path: z.string().optional().describe('Only this file or folder of the workdir.'),
  offset: z.int().min(0).default(0),
  filters: filterRules.optional(),
});
export type DiffRequest = z.infer<typeof diffRequest>;

export const undoRequest = z.strictObject({
  dry_run: z.boolean().default(false).describe('Only check and list.'),
  force: z.boolean().optional().describe('Only where a reply has said what it would do.'),
  redo: z.boolean().optional().describe('Put back what undo took away.'),
  paths: z
    .array(z.string().max(4096))
    .min(1)
    .max(1000)
    .optional()
    .describe('Only these files and folders.'),
  include_ignored: z
    .boolean()
    .optional()
    .describe('Also take back edits and new files that git ignores.'),
  filters: filterRules.optional(),
});
export type UndoRequest = z.infer<typeof undoRequest>;

/** Who made a change. A `copy` holds a state of a private copy, and is never listed. */
export const changeKind = z.enum(['task', 'write', 'apply', 'undo', 'redo', 'copy']);

const undoState = z.enum(['undone', 'redone', 'partly_undone', 'partly_redone']);

export const listRequest = z.strictObject({
  workdir: z.string(),
  path: z.string().max(4096).default('').describe('Only changes to this file or folder.'),
  limit: z.int().min(1).max(50).default(20),
  before: z.string().optional().describe('The `next_before` of the last page.'),
  filters: filterRules.optional(),
});
export type ListRequest = z.infer<typeof listRequest>;

const listedChange = z.object({
  change_id: z.string(),
  made_at: z.string(),
  made_by: z.string().describe('A file tool, or task, apply, undo or redo.'),
  task_id: z.string().optional(),
  of_change: z.string().optional().describe('What an undo or a redo worked on.'),
  state: undoState.optional(),
  kept: z.literal(true).optional().describe('It never expires.'),
  ...changeFiles.shape,
});
export type ListedChange = z.infer<typeof listedChange>;

export const changeList = z.object({
  next_before: z.string().nullable().describe('Pass as `before` for older ones; null at the end.'),
  changes: z.array(listedChange),
});
export type ChangeList = z.infer<typeof changeList>;

/** How much of a task undo can take back, as far as is known. */
export const undoCoverage = z.object({
  coverage: z.enum(['whole', 'partial', 'unavailable']),
  reason: z.string().optional(),
});
export type UndoCoverage = z.infer<typeof undoCoverage>;

export const undoView = z.looseObject({
  ...undoCoverage.shape,
  state: undoState.optional(),
});
export type UndoView = z.infer<typeof undoView>;
