// Finds the user's uncommitted work that an apply would drop. `git merge` would refuse to start over
// such files. We merge them, but never let `git clean` or `git checkout .` in a copy reach them.
import { createHash } from 'node:crypto';
import { dirname, join, relative } from 'node:path';
import { structuredPatch } from 'diff';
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
import type { Version } from './version.js';

/** A file of the user's, and what the apply would make of it. */
export interface Replacement {
  readonly path: string;
  /** Undefined if the user has no file there. */
  readonly users: Version | undefined;
  readonly merged: Version | undefined;
}

/** `arrivals` are all the files that the apply writes, to which a deleted one may have moved. */
export async function findDroppedWork(
  site: MergeSite,
  root: string,
  replacements: readonly Replacement[],
  arrivals: ReadonlyMap<string, Version>,
): Promise<Replacement[]> {
  const arriving = new Set([...arrivals.values()].map(({ hash }) => hash));
  const atRisk = replacements.filter(({ users }) => !users?.hash || !arriving.has(users.hash));
  const dropped: Replacement[] = [];
  for (const { repository, files } of byRepository(root, atRisk)) {
    const nameOf = (path: string): string => relative(repository.workTree, join(root, path));
    await withSafeGit(repository, { signal: site.signal, lenders: 'any' }, async (git) => {
      const committed = await listCommitted(
        git,
        files.map(({ path }) => nameOf(path)),
      );
      for (const file of files) {
        const id = committed.get(toByteString(nameOf(file.path)));
        if (await isDropped(site, git, file, id)) dropped.push(file);
      }
    });
  }
  const moved = await findMoved(
    site,
    dropped.filter(({ merged }) => !merged),
    arrivals,
  );
  return dropped.filter(({ path }) => !moved.has(path));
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
  { users, merged }: Replacement,
  committedId: string | undefined,
): Promise<boolean> {
  if (committedId === undefined) return !merged;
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
  const wayBack = new Set(hunksBetween(mine, committed));
  return hunksBetween(mine, theirs).some((hunk) => wayBack.has(hunk));
}

/** Files that differ in more lines than this are compared only as a whole. */
const MAX_EDITS = 2000;

function hunksBetween(from: string, to: string): string[] {
  const patch = structuredPatch('', '', from, to, '', '', { context: 0, maxEditLength: MAX_EDITS });
  return patch?.hunks.map(({ oldStart, lines }) => [oldStart, ...lines].join('\n')) ?? [];
}

/** The deleted files that git finds again, with changes, under another name. */
async function findMoved(
  site: MergeSite,
  deleted: readonly Replacement[],
  after: ReadonlyMap<string, Version>,
): Promise<Set<string>> {
  if (deleted.length === 0 || after.size === 0) return new Set();
  const before = new Map(deleted.flatMap(({ path, users }) => (users ? [[path, users]] : [])));
  const args = [
    'diff-tree',
    '-r',
    '-z',
    '-M',
    '--diff-filter=R',
    '--name-status',
    'before',
    'after',
  ];
  const renames = await withScratch(site, { before, after }, ({ git }) => git.run(args));
  return new Set(records(renames).flatMap((name, at) => (at % 3 === 1 ? [fromGitPath(name)] : [])));
}
