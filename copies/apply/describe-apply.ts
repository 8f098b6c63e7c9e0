// The words of an apply's reply, and of its refusal.
import type { TaskApply } from '../../contract/copies.js';
import { ServerFsError } from '../../contract/errors.js';
import type { MethodParams } from '../../contract/methods.js';
import { joinNotes, listFiles, nameSome } from '../../history/summary.js';
import { findWithheld, type PathTest } from '../../history/visibility.js';
import type { Plan } from '../../history/write/plan.js';
import type { Moves } from '../merge/find-moves.js';
import type { Conflict } from '../merge/version.js';
import type { Work } from '../work.js';

interface Planned {
  readonly id: string;
  readonly work: Work;
  readonly plan: Plan;
  readonly isShown: PathTest;
  readonly newTasks: number;
  readonly wasAppliedBefore: boolean;
}

export function describeApply(
  { task_id, dry_run }: MethodParams<'task.apply'>,
  { id, work, plan, isShown, newTasks, wasAppliedBefore }: Planned,
): TaskApply {
  const listed = listFiles(plan.steps, isShown);
  const naming = (words: string, paths: readonly string[]): string[] =>
    paths.length > 0 ? [`${words}: ${nameSome(paths, isShown)}.`] : [];
  const not_covered = [
    ...(work.hasGitWork ? [NO_COMMITS] : []),
    ...naming('These keep their .git, which the task deleted or moved', work.keepingGit),
    ...naming('These arrive without their .git, which works only in the copy', work.withoutGit),
    ...naming('Too large or unreadable to look into', work.unseen),
  ];
  const isEmpty = plan.steps.length === 0;
  return {
    task_id,
    ...listed,
    complete: not_covered.length === 0,
    not_covered,
    dry_run,
    applied: !dry_run,
    ...(!dry_run && !isEmpty && { change_id: id }),
    ...joinNotes([
      isEmpty && (wasAppliedBefore ? APPLIED_BEFORE : 'There is nothing to bring.'),
      newTasks > 1 && `This covers ${newTasks} tasks and commands that ran in the copy.`,
      listed.hidden_files && 'The hidden files are applied like the others.',
    ]),
  };
}

const NO_COMMITS =
  'Commits, branches and stashes stay in the copy. Its files arrive as they are, as uncommitted changes.';
const APPLIED_BEFORE =
  'There is nothing new. What an earlier apply brought is not brought again, unless that apply is undone.';

const SHOWN_CONFLICTS = 10;
const SHOWN_CHARACTERS = 2000;

export function conflictError(
  conflicts: readonly Conflict[],
  work: Work,
  isShown: PathTest,
  moves: Moves = new Map(),
): ServerFsError {
  // The lines of a file that came from a hidden path are withheld, as they are in the diff.
  const withheld = findWithheld(work.steps, isShown, work.base.takenAt);
  const hashes = new Set(
    work.steps.flatMap(({ path, after }) =>
      withheld.has(path) || !isShown(path) ? [after?.hash] : [],
    ),
  );
  const describe = ({ path, cause, lines = '', task }: Conflict): string => {
    const shown = withheld.has(path) || hashes.has(task?.hash) ? '' : lines;
    const clipped =
      shown.length > SHOWN_CHARACTERS
        ? `${shown.slice(0, SHOWN_CHARACTERS).toWellFormed()}…`
        : shown;
    const move = [...moves].find((ends) => ends.includes(path) && ends.every(isShown));
    const names = move?.map((end) => nameSome([end], isShown)).join(' to ');
    const moving = names ? ` \`task\` moves ${names}.` : '';
    return `${nameSome([path], isShown)}: ${cause}.${moving}${clipped && `\n${clipped}`}`;
  };
  const sorted = conflicts.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const shown = sorted.filter(({ path }) => isShown(path));
  const names = nameSome(
    sorted.map(({ path }) => path),
    isShown,
  );
  return new ServerFsError(
    'APPLY_CONFLICT',
    [
      `nothing was changed, because the task's work conflicts with the workdir in ${names}.`,
      ...shown.slice(0, SHOWN_CONFLICTS).map(describe),
      SETTLE,
      ...(shown.length < conflicts.length ? [HIDDEN] : []),
    ].join('\n'),
  );
}

const SETTLE =
  'Apply again with `resolutions`: for each path, `use` "task" or "workdir", or the whole merged `content`. `use` also takes a folder. read_text_file with task_id shows the task\'s version.';
const HIDDEN =
  'A hidden path can only be left as it is, with `use` "workdir" for a folder above it, such as "".';
