import { z } from 'zod';
import type { Objects } from './objects.js';
import { side } from './tree.js';

/** A change that an undo or a redo does not make. */
const leftAlone = z.object({
  path: z.string(),
  reason: z.enum(['moved', 'replaced', 'holder', 'occupied', 'changedSince', 'filtered', 'noRoom']),
  /** For a `holder`, the uncovered path whose content it may have. */
  holds: z.string().optional(),
});
export type LeftAlone = z.infer<typeof leftAlone>;

/** The plan of the latest undo or redo of a task. */
const journal = z.object({
  /** What undo found and what it put there. Redo takes these steps the other way. */
  steps: z.array(z.object({ path: z.string(), from: side.optional(), to: side.optional() })),
  /** The paths that earlier runs in the same direction have finished with. */
  done: z.array(z.string()),
  /** The paths that this run takes care of. */
  doing: z.array(z.string()),
  left: z.array(leftAlone),
});
export type Journal = z.infer<typeof journal>;

export const readJournal = (objects: Objects, hash: string): Journal =>
  journal.parse(JSON.parse(objects.get(hash).toString()));
