// The words of an apply's reply, and of its refusal.
import { join } from 'node:path';
import type { TaskApply } from '../../contract/copies.js';
import { ServerFsError } from '../../contract/errors.js';
import type { Uncovered } from '../snapshots/compare.js';
import type { SnapshotLimits } from '../snapshots/limits.js';
import type { Step } from '../snapshots/move/site.js';
import { describeChanges, nameSome } from '../snapshots/reply.js';
import type { PathTest } from '../snapshots/visibility.js';
import { abridge } from '../tasks/text.js';
import { isDiscarded } from './applies.js';
import { describeBranchSwitch, isMergeUnderWay } from './git-work.js';
import { describeStrays, hasWorkInBranches, nameStrays } from './left-behind.js';
import type { Conflict } from './merge/merge-changes.js';
import type { ApplyRequest } from './plan-apply.js';
import { topsOf } from './plan-copy.js';

interface Merged {
  readonly steps: readonly Step[];
  readonly gaps: readonly Uncovered[];
  /** Folders that the task deleted, and that hold other files in the workdir. */
  readonly keptFolders: readonly string[];
  /** Files that the set-up command wrote, and a task then changed. */
  readonly withSetUp: readonly string[];
  /** Files that have the copy's own path in them. */
  readonly namingCopy: readonly string[];
  readonly newTasks: number;
  readonly wasAppliedBefore: boolean;
  readonly isShown: PathTest;
  readonly limits: SnapshotLimits;
}

export async function describeApply(
  { copy, workspace, params: { task_id, dry_run } }: ApplyRequest,
  merged: Merged,
  signal: AbortSignal,
): Promise<TaskApply> {
  const { steps, gaps, keptFolders, withSetUp, namingCopy } = merged;
  const { newTasks, wasAppliedBefore, isShown, limits } = merged;
  const summary = describeChanges({
    changes: steps.map(({ path, from, to }) => ({ path, before: from, after: to })),
    gaps: [
      ...gaps.filter(({ reason }) => reason !== 'repository'),
      ...keptFolders.map((path) => ({ path, reason: 'occupied' as const })),
    ],
    task: undefined,
    isShown,
    limits,
  });
  const strays = nameStrays(workspace, copy, isShown);
  const alsoLeft = [
    ...(strays ? [describeStrays(strays)] : []),
    ...(gaps.some(({ reason }) => reason === 'repository') ? [NO_COMMITS] : []),
    ...((await hasWorkInBranches(workspace, copy, gaps, signal)) ? [OTHER_BRANCHES] : []),
  ];
  const { folder, of } = topsOf(workspace, copy);
  const note = [
    steps.length === 0 && 'There is nothing new to bring.',
    wasAppliedBefore && APPLIED_BEFORE,
    newTasks > 1 && `This covers ${newTasks} tasks that ran in the copy.`,
    await describeBranchSwitch(join(of, copy.scope), join(folder, copy.scope), signal),
    isMergeUnderWay(join(of, copy.scope)) && UNDER_WAY,
    withSetUp.length > 0 &&
      `What the set-up command wrote in ${nameSome(withSetUp, isShown)} comes too, though no diff shows it.`,
    namingCopy.length > 0 &&
      `The private copy's path, which will stop existing, is written in ${nameSome(namingCopy, isShown)}. Change it there.`,
    summary.hidden_files && 'The hidden files are applied like the others.',
    gaps.length + alsoLeft.length > 0 &&
      `What is left out ${isDiscarded(copy) ? 'went with' : 'exists only in'} the copy.`,
  ].filter(Boolean);
  return {
    task_id,
    ...summary,
    complete: summary.complete && alsoLeft.length === 0,
    not_covered: [...summary.not_covered, ...alsoLeft],
    dry_run,
    applied: !dry_run,
    ...(note.length > 0 && { note: note.join(' ') }),
  };
}

const NO_COMMITS =
  'No commit or branch made in the copy is applied. Its files arrive as they are, as uncommitted changes.';
const OTHER_BRANCHES =
  'The copy has work in a stash or on a branch that is not checked out. To get it, continue the task and ask for it to be put into the files.';
const UNDER_WAY =
  'The workdir is in the middle of a merge or a rebase, which only the user can finish.';
const APPLIED_BEFORE =
  'What an earlier apply brought is not brought again, even if it has since left the workdir. For that, undo that apply first.';

const SHOWN_CONFLICTS = 10;
const SHOWN_BYTES = 2000;

export function conflictError(conflicts: readonly Conflict[], isShown: PathTest): ServerFsError {
  const shown = conflicts.filter(({ path }) => isShown(path));
  const details = shown
    .slice(0, SHOWN_CONFLICTS)
    .map(
      ({ path, cause, lines }) =>
        `${nameSome([path], isShown)}: ${cause}.${lines ? `\n${abridge(lines, SHOWN_BYTES)}` : ''}`,
    );
  const names = nameSome(
    conflicts.map(({ path }) => path),
    isShown,
  );
  return new ServerFsError(
    'APPLY_CONFLICT',
    [
      `nothing was changed, because the task's work conflicts with the workdir in ${names}.`,
      ...details,
      shown.length < conflicts.length ? ONLY_THE_USER : SETTLE,
      'Or submit the job again, which starts from the workdir as it is now, and discard this task.',
    ].join('\n'),
  );
}

const ONLY_THE_USER = 'Only the user can settle a conflict in a hidden path.';
const SETTLE =
  "The workdir's side may exist nowhere else, so keep it with copy_file first. Then change those places to the task's version, apply again, and add back what should stay.";
