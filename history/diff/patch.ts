import { isUtf8 } from 'node:buffer';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { formatPatch, parsePatch, type StructuredPatchHunk, structuredPatch } from 'diff';
import { inMib } from '../../contract/limits.js';
import { GitExit, toText } from '../../git/process.js';
import { runGit } from '../../git/safe-git.js';
import { makeTempFolder } from '../../git/temp-folder.js';
import type { Objects } from '../store/objects.js';
import { type Entry, permissionsOf, type Step } from '../tree.js';

const MAX_TEXT_BYTES = 2 ** 21;
/** Past this many changed lines, starting git takes less time than the search in this process. */
const QUICK_EDIT_LINES = 300;
const MAX_EDIT_LINES = 3000;

export interface ShownStep extends Step {
  /** Its new content came from a path that the caller may not see. */
  readonly isWithheld?: boolean;
}

/** One step as git would print it. Directories have no patch, and a link's target is not shown. */
export async function patchOf(objects: Objects, step: ShownStep): Promise<string> {
  const [before, after] = [step.before, step.after].map((side) =>
    side?.kind === 'directory' ? undefined : side,
  );
  if (before && after && before.kind !== after.kind) {
    const removal = await patchOf(objects, { ...step, after: undefined });
    return removal + (await patchOf(objects, { ...step, before: undefined }));
  }
  if (!before && !after) return '';

  const [oldMode, newMode] = [before && modeOf(before), after && modeOf(after)];
  const body = step.isWithheld && after ? WITHHELD : await bodyOf(objects, before, after);
  const patch = formatPatch({
    isGit: true,
    isCreate: !before,
    isDelete: !after,
    oldFileName: before ? `a/${step.path}` : '/dev/null',
    newFileName: after ? `b/${step.path}` : '/dev/null',
    oldHeader: undefined,
    newHeader: undefined,
    ...(oldMode !== newMode && { oldMode, newMode }),
    isBinary: body.isBinary,
    hunks: body.hunks ?? [],
  });
  return withReadableNames(patch) + (body.note ?? '');
}

/** `formatPatch` writes the bytes of a name beyond ASCII in octal. Git reads either form. */
const withReadableNames = (patch: string): string =>
  patch.replace(/^.*?(?=\n@@ |$)/s, (header) =>
    header.replace(/\\\\|(?:\\[23][0-7]{2})+/g, (escaped) => {
      const bytes = escaped.match(/\d+/g)?.map((octal) => Number.parseInt(octal, 8));
      return bytes ? Buffer.from(bytes).toString() : escaped;
    }),
  );

interface Body {
  readonly hunks?: StructuredPatchHunk[];
  readonly isBinary?: boolean;
  readonly note?: string;
}

const WITHHELD: Body = { note: 'Comes from a hidden file: content not shown\n' };
const SAME_CONTENT: Body = { note: 'Only its owner, ACL or attributes changed\n' };

async function bodyOf(objects: Objects, before?: Entry, after?: Entry): Promise<Body> {
  if (before?.skipped || after?.skipped) return { note: 'Not kept: content not shown\n' };
  if (before?.hash === after?.hash) return before?.mode === after?.mode ? SAME_CONTENT : {};
  if ((before ?? after)?.kind === 'link') return { note: 'Symbolic link: target not shown\n' };
  if (Math.max(before?.size ?? 0, after?.size ?? 0) > MAX_TEXT_BYTES) {
    return { note: `File over ${inMib(MAX_TEXT_BYTES)}: content not shown\n` };
  }
  const [oldText, newText] = [textOf(objects, before), textOf(objects, after)];
  if (oldText === undefined || newText === undefined) return { isBinary: true };
  const search = (maxEditLength: number) =>
    structuredPatch('', '', oldText, newText, '', '', { context: 3, maxEditLength })?.hunks;
  const hunks =
    search(before && after ? QUICK_EDIT_LINES : Infinity) ??
    (await askGit(oldText, newText)) ??
    search(MAX_EDIT_LINES);
  return hunks ? { hunks } : { note: 'Too many changes to show where git is not installed\n' };
}

const modeOf = (entry: Entry): string =>
  entry.kind === 'link' ? '120000' : (0o100000 | permissionsOf(entry)).toString(8);

function textOf(objects: Objects, file: Entry | undefined): string | undefined {
  if (!file?.hash) return '';
  const bytes = objects.get(file.hash);
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

/** Gives nothing where git is not installed. */
async function askGit(oldText: string, newText: string): Promise<Body['hunks']> {
  const folder = await makeTempFolder();
  try {
    const [oldFile, newFile] = [join(folder, 'old'), join(folder, 'new')];
    await Promise.all([writeFile(oldFile, oldText), writeFile(newFile, newText)]);
    await runGit(['diff', '--no-index', '--', oldFile, newFile]);
    return [];
  } catch (error) {
    // Git exits with 1 when the files differ.
    const hasDiff = error instanceof GitExit && error.exitCode === 1;
    return hasDiff ? parsePatch(toText(error.stdout))[0]?.hunks : undefined;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
