import { isUtf8 } from 'node:buffer';
import { formatPatch, type StructuredPatchHunk, structuredPatch } from 'diff';
import type { Change } from './compare.js';
import { inMib } from './limits.js';
import type { Objects } from './objects.js';
import { permissionsOf, type Side } from './tree.js';

const MAX_TEXT_BYTES = 2 ** 21;
// A bound on work, not on time, because every page must be cut from the same text.
const MAX_EDIT_LINES = 1500;

export interface ShownChange extends Change {
  /** Its new content came from a path that the caller may not see. */
  readonly isWithheld?: boolean;
}

/** One change as git would print it. Directories have no patch, and a link's target is not shown. */
export function patchOf(objects: Objects, change: ShownChange): string {
  const [before, after] = [change.before, change.after].map((side) =>
    side?.kind === 'directory' ? undefined : side,
  );
  if (before && after && before.kind !== after.kind) {
    return (
      patchOf(objects, { ...change, after: undefined }) +
      patchOf(objects, { ...change, before: undefined })
    );
  }
  if (!before && !after) return '';

  const [oldMode, newMode] = [before && modeOf(before), after && modeOf(after)];
  const {
    hunks = [],
    isBinary,
    note = '',
  } = change.isWithheld && after ? WITHHELD : bodyOf(objects, before, after);
  const patch = formatPatch({
    isGit: true,
    isCreate: !before,
    isDelete: !after,
    oldFileName: before ? `a/${change.path}` : '/dev/null',
    newFileName: after ? `b/${change.path}` : '/dev/null',
    oldHeader: undefined,
    newHeader: undefined,
    ...(oldMode !== newMode && { oldMode, newMode }),
    isBinary,
    hunks,
  });
  return patch + note;
}

interface Body {
  readonly hunks?: StructuredPatchHunk[];
  readonly isBinary?: boolean;
  readonly note?: string;
}

const WITHHELD: Body = { note: 'Comes from a hidden file: content not shown\n' };

function bodyOf(objects: Objects, before: Side | undefined, after: Side | undefined): Body {
  if (after && !after.hash) return { note: 'Left out of the second snapshot: content not shown\n' };
  if (before?.hash === after?.hash) return {};
  if ((before ?? after)?.kind === 'link') return { note: 'Symbolic link: target not shown\n' };
  if (Math.max(before?.status.size ?? 0, after?.status.size ?? 0) > MAX_TEXT_BYTES) {
    return { note: `File over ${inMib(MAX_TEXT_BYTES)}: content not shown\n` };
  }
  const [oldText, newText] = [textOf(objects, before), textOf(objects, after)];
  if (oldText === undefined || newText === undefined) return { isBinary: true };
  const options = { context: 3, maxEditLength: MAX_EDIT_LINES };
  const patch = before && after && structuredPatch('', '', oldText, newText, '', '', options);
  return { hunks: patch?.hunks ?? replaceWhole(oldText, newText) };
}

const modeOf = ({ kind, status }: Side): string =>
  kind === 'link' ? '120000' : (0o100000 | permissionsOf(status)).toString(8);

function textOf(objects: Objects, file: Side | undefined): string | undefined {
  if (!file?.hash) return '';
  const bytes = objects.get(file.hash);
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

function replaceWhole(oldText: string, newText: string): StructuredPatchHunk[] {
  const [olds, news] = [marked('-', oldText), marked('+', newText)];
  const hunk = { oldStart: 1, oldLines: olds.count, newStart: 1, newLines: news.count };
  return oldText === newText ? [] : [{ ...hunk, lines: [...olds.lines, ...news.lines] }];
}

function marked(sign: string, text: string): { count: number; lines: string[] } {
  const lines = text.split('\n').map((line) => sign + line);
  if (lines.at(-1) === sign) return { count: lines.length - 1, lines: lines.slice(0, -1) };
  return { count: lines.length, lines: [...lines, '\\ No newline at end of file'] };
}
