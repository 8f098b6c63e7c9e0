import type { Conflict, Sides, Version } from './version.js';

export interface Unmerged {
  readonly path: string;
  /** By git's stage: 1 is the base, 2 the workdir and 3 the task. `null` is content that git made. */
  readonly stages: readonly (Version | null | undefined)[];
  /** Git had to give the file another name. */
  readonly isAside: boolean;
}

export const KINDS_DIFFER = 'one side has a file there, and the other a folder or a link';
export const TASK_DELETED = 'the task deleted it, and the workdir changed or moved it';
export const WORKDIR_DELETED = 'the workdir deleted it, and the task changed or moved it';

const ENDINGS_DIFFER = ', and the line endings (CRLF or LF) differ';

/** `readMarked` gives the file with git's conflict markers, if git has written one. */
export function describeConflict(
  sides: Sides,
  { path, stages, isAside }: Unmerged,
  readMarked: () => Buffer | undefined,
): Conflict {
  const [inBase, inWorkdir, inTask] = [1, 2, 3].map((stage) => stages[stage] !== undefined);
  const workdir = sides.workdir.get(path) ?? stages[2] ?? undefined;
  const task = sides.task.get(path) ?? stages[3] ?? undefined;
  const because = (cause: string): Conflict => ({ path, cause, workdir, task });

  if (isAside) return { ...because(KINDS_DIFFER), hasFolder: true };
  if (inWorkdir && inTask) {
    const text = workdir?.kind === 'file' ? (readMarked()?.toString() ?? '') : '';
    const lines = markedLines(text);
    const endings = text.includes('\r\n') && /(?<!\r)\n/.test(text) ? ENDINGS_DIFFER : '';
    if (lines) return { ...because(`both changed the same lines${endings}`), lines };
    if (sides.workdir.has(path) || sides.task.has(path))
      return because('both changed it, and its lines cannot be merged');
    const cause = 'one side moved it into a folder that the other has moved';
    if (stages[1] === stages[3]) return { ...because(cause), task: workdir };
    return because(stages[1] === stages[2] ? cause : `both changed it, and ${cause}`);
  }
  if (inBase && inWorkdir) return because(TASK_DELETED);
  if (inBase && inTask) return because(WORKDIR_DELETED);
  if (inTask && !sides.task.has(path)) {
    return because('the task added it to a folder that the workdir has moved. `task` puts it here');
  }
  if (inWorkdir && !sides.workdir.has(path)) {
    const cause = 'the workdir added it to a folder that the task has moved. `task` puts it here';
    return { ...because(cause), task: workdir };
  }
  return because('both moved it, to different places');
}

function markedLines(text: string): string {
  const places = text.replaceAll('\r\n', '\n').match(/^<{7,} HEAD\b.*?^>{7,} [^\n]*/gms) ?? [];
  return places
    .map((place) => place.replace(/^<[^\n]*/, '<<<<<<< workdir').replace(/[^\n]*$/, '>>>>>>> task'))
    .join('\n');
}
