// Finds the user's uncommitted work that an apply would drop. `git merge` would refuse to start over
// such files. We merge them, but never let `git clean` or `git checkout .` in a copy reach them.
import { createHash } from 'node:crypto';
import { dirname, join, relative } from 'node:path';
import { type StructuredPatchHunk, structuredPatch } from 'diff';
import { type ByteString, toByteString } from '../../files/ignore/bytes.js';
import { findGitFolders, type GitFolders } from '../../files/ignore/git-folders.js';
import { GitExit, records } from '../../git/process.js';
import { type SafeGit, withSafeGit } from '../../git/safe-git.js';
import { hasEscapes } from '../../linux/names.js';
import {
  fromGitPath,
  MAX_MERGED_BYTES,
  type MergeSite,
  withScratch,
} from './scratch-repository.js';
import { hasSameContent, type Version } from './version.js';

/** A path in the workdir, and what the apply would make of it. Undefined is no file. */
export interface Replacement {
  readonly path: string;
  readonly there: Version | undefined;
  /** As `there`, but without what earlier applies of this copy brought. */
  readonly users: Version | undefined;
  readonly merged: Version | undefined;
}

/** `replacements` are all of the apply's, since a deleted file may have moved to another. */
export async function findDroppedWork(
  site: MergeSite,
  root: string,
  replacements: readonly Replacement[],
): Promise<Replacement[]> {
  const arriving = new Set(replacements.map(({ merged }) => merged?.hash));
  const atRisk = replacements.filter(({ there }) => !there?.hash || !arriving.has(there.hash));
  const dropped: Replacement[] = [];
  let moved: Map<string, Version | undefined> | undefined;
  for (const { repository, files } of byRepository(root, atRisk)) {
    const nameOf = (path: string): string => relative(repository.workTree, join(root, path));
    await withSafeGit(repository, { signal: site.signal, lenders: 'any' }, async (git) => {
      const committed = await listCommitted(
        git,
        files.map(({ path }) => nameOf(path)),
      );
      for (const file of files) {
        const { path, there, users, merged } = file;
        const id = committed.get(toByteString(nameOf(path)));
        // Once the user has committed an earlier apply, `users` is only an old version.
        const isLostIn = async (result: Version | undefined): Promise<boolean> =>
          (await isDropped(site, git, there, result, id)) &&
          (hasSameContent(there, users) || isDropped(site, git, users, result, id));
        if (!(await isLostIn(merged))) continue;
        if (!merged) moved ??= await findMoved(site, replacements);
        const arrival = moved?.get(path);
        if (!arrival || (await isLostIn(arrival))) dropped.push(file);
      }
    });
  }
  return dropped;
}

/** A file in no repository is left out: nothing there can have been committed. */
function byRepository(
  root: string,
  files: readonly Replacement[],
): Iterable<{ repository: GitFolders; files: Replacement[] }> {
  const ofFolder = new Map<string, GitFolders | undefined>();
  const groups = new Map<string, { repository: GitFolders; files: Replacement[] }>();
  for (const file of files) {
    const folder = dirname(join(root, file.path));
    if (!ofFolder.has(folder)) ofFolder.set(folder, findGitFolders(folder));
    const repository = ofFolder.get(folder);
    if (!repository) continue;
    const group = groups.get(repository.workTree) ?? { repository, files: [] };
    group.files.push(file);
    groups.set(repository.workTree, group);
  }
  return groups.values();
}

const MAX_NAMED = 100;

/** The id of each file in the last commit. */
async function listCommitted(
  git: SafeGit,
  names: readonly string[],
): Promise<Map<ByteString, string>> {
  const only = names.length > MAX_NAMED || names.some(hasEscapes) ? [] : names;
  const listing = await git.run(['ls-tree', '-r', '-z', 'HEAD', '--', ...only]).catch((error) => {
    // There is no commit yet.
    if (error instanceof GitExit) return '';
    throw error;
  });
  return new Map(
    records(listing).flatMap((record) => {
      const [, id, name] = /^\d+ blob (\w+)\t(.*)$/s.exec(record) ?? [];
      return id && name ? [[name, id] as const] : [];
    }),
  );
}

async function isDropped(
  { objects }: MergeSite,
  git: SafeGit,
  users: Version | undefined,
  merged: Version | undefined,
  committedId: string | undefined,
): Promise<boolean> {
  if (committedId === undefined) return users !== undefined && !merged;
  const idOf = async (version: Version): Promise<string> => {
    const hash = createHash(committedId.length === 40 ? 'sha1' : 'sha256');
    hash.update(`blob ${version.size}\0`);
    const content = objects.read(version);
    for await (const chunk of Buffer.isBuffer(content) ? [content] : content) hash.update(chunk);
    return hash.digest('hex');
  };
  if (!users) return merged !== undefined && (await idOf(merged)) === committedId;
  if (!users.hash) return !merged;
  if ((await idOf(users)) === committedId) return false;
  if (Math.max(users.size, merged?.size ?? 0) > MAX_MERGED_BYTES) {
    return !merged || (await idOf(merged)) === committedId;
  }

  const withLf = (text: ByteString): ByteString => text.replaceAll('\r\n', '\n');
  const textOf = (hash: string): ByteString => withLf(objects.get(hash).toString('latin1'));
  const mine = textOf(users.hash);
  const committed = withLf(await git.run(['cat-file', 'blob', committedId]));
  if (mine === committed) return false;
  if (!merged?.hash) return true;
  const theirs = textOf(merged.hash);
  if (theirs === committed) return true;
  const edits = hunksBetween(mine, theirs);
  return hunksBetween(mine, committed).some((back) => edits.some((edit) => includes(edit, back)));
}

/** Files that differ in more lines than this are compared only as a whole. */
const MAX_EDITS = 2000;

const hunksBetween = (from: string, to: string): StructuredPatchHunk[] =>
  structuredPatch('', '', from, to, '', '', { context: 0, maxEditLength: MAX_EDITS })?.hunks ?? [];

/** Whether `edit` does all that `back` does. It may change the lines next to those too. */
function includes(edit: StructuredPatchHunk, back: StructuredPatchHunk): boolean {
  const linesAfter = edit.oldStart + edit.oldLines - back.oldStart - back.oldLines;
  if (edit.oldStart > back.oldStart || linesAfter < 0) return false;
  // Where no words come back, a wider edit may as well be a rewrite of the user's lines.
  const hasWords = back.lines.some((line) => /^\+.*\w/.test(line));
  if (!hasWords && edit.lines.length > back.lines.length) return false;
  return back.lines.every((line) => edit.lines.includes(line));
}

/** What each deleted file has become, if git finds it again among the new ones. */
async function findMoved(
  site: MergeSite,
  replacements: readonly Replacement[],
): Promise<Map<string, Version | undefined>> {
  const [before, after] = [new Map<string, Version>(), new Map<string, Version>()];
  for (const { path, there, merged } of replacements) {
    if (there && !merged) before.set(path, there);
    if (merged && !there) after.set(path, merged);
  }
  const moved = new Map<string, Version | undefined>();
  if (after.size === 0) return moved;
  const args = ['diff-tree', '-r', '-z', '-M', '--diff-filter=R', '--name-status'];
  const names = await withScratch(site, { before, after }, async ({ git }) =>
    records(await git.run([...args, 'before', 'after'])),
  );
  for (let at = 0; at < names.length; at += 3) {
    const [from = '', to = ''] = names.slice(at + 1, at + 3).map(fromGitPath);
    moved.set(from, after.get(to));
  }
  return moved;
}
