// What a task's view and events say of its undo. They go to every caller, so they name no path.
import type { UndoCoverage } from '../../contract/changes.js';
import { inMib, type SnapshotLimits } from './limits.js';
import type { Snapshot } from './records.js';
import type { TaskChanges } from './task-changes.js';

export const counted = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;

export function coverageAtStart(
  first: Pick<Snapshot, 'leftOut' | 'unseen'> | { failure: string },
  { maxFileBytes, maxTotalBytes, maxEntries }: SnapshotLimits,
): UndoCoverage {
  if ('failure' in first) return noCoverage(`the snapshot before it failed, as ${first.failure}`);
  if (!first.leftOut) return { coverage: 'whole' };
  return {
    coverage: 'partial',
    reason: `The snapshot leaves out ${counted(first.leftOut, 'path')}, where undo can restore nothing. It holds readable files of up to ${inMib(maxFileBytes)}, and past ${inMib(maxTotalBytes)} or ${maxEntries} entries it drops the largest files and folders.`,
  };
}

export function coverageAtEnd({ uncovered, spared, unseen }: TaskChanges): UndoCoverage {
  const left = uncovered.length + spared.size;
  if (left === 0 && unseen === 0) return { coverage: 'whole' };
  const gap =
    left > 0
      ? `Undo leaves ${counted(left, 'changed path')} as the task left ${left === 1 ? 'it' : 'them'}.`
      : `Undo cannot tell what changed in ${counted(unseen, 'large folder')}.`;
  return { coverage: 'partial', reason: `${gap} get_agent_task_diff says more.` };
}

export const noCoverage = (cause: string): UndoCoverage => ({
  coverage: 'unavailable',
  reason: `This task has no diff and no undo: ${cause}.`,
});
