import type { Isolation } from '../../../contract/copies.js';
import type { Press } from '../../../contract/person.js';
import type { TaskView } from '../../../contract/tasks.js';

/** One thing that a person can do with a task. */
export interface Offer {
  readonly method: Press['method'];
  readonly params?: Press['params'];
  /** What the page says once it is done. Not for an answer: the next request may be in view by then. */
  readonly done?: string;
}

export const OFFERS = {
  'Cancel task': { method: 'task.cancel' },
  Apply: { method: 'task.apply', done: 'Applied to the workdir.' },
  // The diff is only what this task did, but an apply brings all the work in its copy.
  'Dry run': { method: 'task.apply', params: { dry_run: true }, done: 'Apply would change these:' },
  Undo: { method: 'task.undo', done: 'Undone.' },
  Redo: { method: 'task.undo', params: { redo: true }, done: 'Redone.' },
  Discard: { method: 'task.discard', done: 'The private copy is discarded.' },
} satisfies Record<string, Offer>;

export const hasWorkToApply = ({ applied, discarded, nothing_to_apply }: Isolation): boolean =>
  applied === false && !discarded && !nothing_to_apply;

/** What can be done with a task now, besides answering its request. */
export function offersFor(task: TaskView): (keyof typeof OFFERS)[] {
  if (task.completed_at === null) return ['Cancel task'];
  const { coverage = 'unavailable', state = '' } = task.undo ?? {};
  const wroteInPlace = !task.isolated && coverage !== 'unavailable' && task.diff_size?.files !== 0;
  const wasApplied = task.applied || task.partly_applied || task.edited_since_apply;
  return [
    hasWorkToApply(task) && ('Apply' as const),
    hasWorkToApply(task) && ('Dry run' as const),
    (wroteInPlace ? state !== 'undone' : wasApplied) && ('Undo' as const),
    wroteInPlace && /^(undone|partly)/.test(state) && ('Redo' as const),
    task.discarded === false && ('Discard' as const),
  ].filter((label) => typeof label === 'string');
}
