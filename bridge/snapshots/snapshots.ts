import type { TaskDiff, TaskUndo, UndoCoverage, UndoView } from '../../contract/changes.js';
import type { MethodParams } from '../../contract/methods.js';
import type { Folder } from '../../settings/settings.js';
import type { Store } from './store.js';

/** `recovered` stands in for `after` when the Bridge died, so it may hold later edits too. */
export type SnapshotMoment = 'before' | 'after' | 'recovered';

export interface TaskFolder extends Folder {
  /** False once another folder has taken its path. */
  isAtRoot?(): boolean;
}

export interface CaptureDetails {
  /** With `before`: where in the folder the task works. */
  readonly taskPath?: string;
  /** With `recovered`: what was written since does not count as the task's. */
  readonly agentGoneMsAgo?: number;
}

export interface Planned<Reply> {
  /** What the caller is told once `write` has ended or, for a dry run, at once. */
  readonly reply: Reply;
  /** Stops between two files when `signal` is aborted. */
  write(signal: AbortSignal): Promise<void>;
}

/** What a workdir held before and after each writing task. */
export interface Snapshots {
  /** For the private copies, whose applies are snapshots and moves too. */
  readonly store: Store;
  /**
   * The caller holds the lease. Never rejects: a snapshot that fails or is aborted is noted, and
   * `diff` and `undo` give the reason. Does nothing for a task with no `before`.
   *
   * Gives what undo covers, if that is news.
   */
  capture(
    workdir: TaskFolder,
    taskId: string,
    moment: SnapshotMoment,
    signal: AbortSignal,
    details?: CaptureDetails,
  ): Promise<UndoCoverage | undefined>;
  /** Nothing for a task that has no snapshots, or not yet. */
  viewOf(taskId: string): UndoView | undefined;
  /** Whether a task has ended, and is known to have changed nothing but plain build output. */
  isUnchanged(taskId: string): boolean;
  /** Whether the apply with this record could not bring all that its copy had. */
  leftSomeOut(key: string): boolean;
  /** `workdir` is the folder that the task ran in. If it is still at work, `atWork` is given. */
  diff(
    workdir: Folder,
    params: MethodParams<'task.diff'>,
    atWork?: { readonly signal: AbortSignal },
  ): Promise<TaskDiff>;
  /** The task has ended. It writes nothing yet. The caller holds the lease, for a dry run too. */
  planUndo(
    workdir: Folder,
    params: MethodParams<'task.undo'>,
    signal?: AbortSignal,
  ): Promise<Planned<TaskUndo>>;
  /** Frees the space of purged tasks. Never rejects. */
  forget(taskIds: readonly string[]): Promise<void>;
}
