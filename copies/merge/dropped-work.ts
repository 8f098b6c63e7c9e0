// Finds the user's uncommitted work that an apply would drop. `git merge` would refuse to start over
// such files. We merge them, but never let `git clean` or `git checkout .` in a copy reach them.
import { createHash } from 'node:crypto';
import { dirname, join, relative } from 'node:path';
import { type ByteString, toByteString } from '../../files/ignore/bytes.js';
import { findGitFolders, type GitFolders } from '../../files/ignore/git-folders.js';
import { records } from '../../git/process.js';
import { type SafeGit, withSafeGit } from '../../git/safe-git.js';
import { hasEscapes } from '../../linux/names.js';
import { replacesMost, type Texts, takesBack, writesOver } from './lost-lines.js';
import { emptyOnExit, type Index, readIndex } from './read-index.js';
import { gitModeOf, MAX_MERGED_BYTES, type MergeSite } from './scratch-repository.js';
import { hasSameContent, type Version } from './version.js';

/** A path in the workdir, and what the apply would make of it. Undefined is no file. */
export interface Replacement {
  readonly path: string;
  readonly there: Version | undefined;
  /** As `there`, but without what earlier applies of this copy brought. */
  readonly users: Version | undefined;
  /** At the file's new path, if it moves. */
  readonly merged: Version | undefined;
  /** The path by which the copy knew the file, and what it had there before this work. */
  readonly inCopy: string;
  readonly base: Version | undefined;
  /** The task wrote into that very file. Git never does: it makes a new one. */
  readonly isEditedInPlace: boolean;
}

export interface DropSite extends MergeSite {
  readonly root: string;
  /** When this work began, by the clock of the copy. */
  readonly since: number;
  /** The copy's index for the work tree at this path from the root. */
  readonly indexInCopy: (top: string) => Buffer;
}

/** How the task may have made a file anew. Undefined is an edit of the user's version. */
type Rewrite = 'by git' | 'with no git' | undefined;

interface Committed {
  readonly id: string;
  readonly mode: string;
}

const MAX_NAMED = 100;

export async function findDroppedWork(
  site: DropSite,
  replacements: readonly Replacement[],
): Promise<Replacement[]> {
  const { root, signal } = site;
  const dropped: Replacement[] = [];
  for (const { repository, files } of byRepository(root, replacements)) {
    const nameOf = (path: string): string => relative(repository.workTree, join(root, path));
    const names = [...new Set(files.flatMap(({ path, inCopy }) => [path, inCopy].map(nameOf)))];
    const only = names.length > MAX_NAMED || names.some(hasEscapes) ? [] : names;
    await withSafeGit(repository, { signal, lenders: 'any' }, async (git) => {
      const head = await listCommitted(git, only);
      let indexes: Promise<[Index, Index]> | undefined;
      const readIndexes = (): Promise<[Index, Index]> =>
        (indexes ??= Promise.all([
          readIndex(git, only),
          readIndex(git, only, site.indexInCopy(relative(root, repository.workTree))),
        ]));

      for (const file of files) {
        const name = toByteString(nameOf(file.inCopy));
        const committed = head.get(toByteString(nameOf(file.path))) ?? head.get(name);
        const rewrite = async (): Promise<Rewrite> => {
          if (file.isEditedInPlace || file.base?.isIgnored) return undefined;
          const [own, copys] = await readIndexes();
          if (!committed && !own.has(name)) return 'with no git';
          return (await mayHaveRestored(site, file, name, own, copys)) ? 'by git' : undefined;
        };
        const loses = (users: Version | undefined): Promise<boolean> =>
          isDropped(site, git, { users, merged: file.merged, committed, rewrite });
        // Once the user has committed an earlier apply, `users` is only an old version.
        if (!(await loses(file.there))) continue;
        if (hasSameContent(file.there, file.users) || (await loses(file.users))) dropped.push(file);
      }
    });
  }
  return dropped;
}

/**
 * `git checkout`, `restore`, `stash` and `reset --hard` renew the index entry of a file that they
 * write, and an edit or `git status` does not. `git add` renews it too, and so hides which it was.
 */
async function mayHaveRestored(
  site: DropSite,
  { base }: Replacement,
  name: ByteString,
  own: Index,
  copys: Index,
): Promise<boolean> {
  const [entry, original] = [copys.get(name), own.get(name)];
  if (!entry) return true;
  if (entry.id === original?.id && entry.changedAt === original.changedAt) return false;
  if (entry.changedAt > 0 && entry.changedAt < site.since) return false;
  const holdsUsers = await hasId(site, base, entry.id);
  return !holdsUsers;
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

/** The files of the last commit, if there is one. */
async function listCommitted(
  git: SafeGit,
  only: readonly string[],
): Promise<Map<ByteString, Committed>> {
  const listing = await git.run(['ls-tree', '-r', '-z', 'HEAD', '--', ...only]).catch(emptyOnExit);
  return new Map(
    records(listing).flatMap((record) => {
      const [, mode, id, name] = /^(\d+) blob (\w+)\t(.*)$/s.exec(record) ?? [];
      return mode && id && name ? [[name, { id, mode }] as const] : [];
    }),
  );
}

async function hasId(
  { objects }: MergeSite,
  version: Version | undefined,
  id: string,
): Promise<boolean> {
  if (!version?.hash) return false;
  const hash = createHash(id.length === 40 ? 'sha1' : 'sha256').update(`blob ${version.size}\0`);
  const content = objects.read(version);
  for await (const chunk of Buffer.isBuffer(content) ? [content] : content) hash.update(chunk);
  return hash.digest('hex') === id;
}

interface Question {
  readonly users: Version | undefined;
  readonly merged: Version | undefined;
  readonly committed: Committed | undefined;
  readonly rewrite: () => Promise<Rewrite>;
}

async function isDropped(
  site: MergeSite,
  git: SafeGit,
  { users, merged, committed, rewrite }: Question,
): Promise<boolean> {
  const isCommitted = async (version: Version | undefined): Promise<boolean> =>
    committed ? hasId(site, version, committed.id) : !version;
  const hasCommittedMode = (version: Version): boolean => gitModeOf(version) === committed?.mode;
  if (users && merged && !hasCommittedMode(users) && hasCommittedMode(merged)) {
    if (git.config.repository.every(([key, value]) => key !== 'core.filemode' || value !== 'false'))
      return true;
  }
  if (hasSameContent(users, merged) || (await isCommitted(users))) return false;
  if (!committed && !merged) return true;
  if (!users || Math.max(users.size, merged?.size ?? 0) > MAX_MERGED_BYTES)
    return !merged || (await isCommitted(merged)) || (await rewrite()) === 'by git';
  if (!users.hash) return !merged;

  const withLf = (text: ByteString): ByteString => text.replaceAll('\r\n', '\n');
  const textOf = (hash: string | undefined): ByteString =>
    hash ? withLf(site.objects.get(hash).toString('latin1')) : '';
  const texts: Texts = {
    committed: committed ? withLf(await git.run(['cat-file', 'blob', committed.id])) : '',
    users: textOf(users.hash),
    merged: textOf(merged?.hash),
  };
  if (texts.users === texts.committed) return false;
  if (!merged || (committed && takesBack(texts))) return true;
  const how = await rewrite();
  return how === 'by git' ? writesOver(texts) : how === 'with no git' && replacesMost(texts);
}
