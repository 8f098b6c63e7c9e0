import type { TaskDiff, TaskUndo } from '../../contract/changes.js';
import type { MethodParams } from '../../contract/methods.js';
import type { Folder } from '../../settings/settings.js';

/** `recovered` stands in for `after` when the Bridge died, so it may hold later edits too. */
export type SnapshotMoment = 'before' | 'after' | 'recovered';

export interface PlannedUndo {
  /** What the caller is told once `write` has ended or, for a dry run, at once. */
  readonly reply: TaskUndo;
  /** Stops between two files when `signal` is aborted. */
  write(signal: AbortSignal): Promise<void>;
}

/** What a workdir held before and after each writing task. */
export interface Snapshots {
  /**
   * The caller holds the lease. Never rejects: a snapshot that fails, passes a limit or is aborted
   * is noted, and `diff` and `undo` give the reason. Does nothing for a task with no `before`.
   * With `recovered`, what was written after `agentGoneAt` does not count as the task's.
   */
  capture(
    workdir: Folder,
    taskId: string,
    moment: SnapshotMoment,
    signal: AbortSignal,
    agentGoneAt?: number,
  ): Promise<void>;
  /** The task has ended, and `workdir` is the folder that it ran in. */
  diff(workdir: Folder, params: MethodParams<'task.diff'>): Promise<TaskDiff>;
  /** As `diff`. It writes nothing yet. The caller holds the lease, for a dry run too. */
  planUndo(workdir: Folder, params: MethodParams<'task.undo'>): Promise<PlannedUndo>;
  /** Frees the space of purged tasks. Never rejects. */
  forget(taskIds: readonly string[]): Promise<void>;
}
