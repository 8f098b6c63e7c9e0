import { createHash } from 'node:crypto';
import { ServerFsError } from '../contract/errors.js';
import { oneAtATime } from '../files/write/one-at-a-time.js';
import type { Folder } from '../settings/settings.js';
import { valueOf } from './config.js';
import { explain } from './errors.js';
import { GitExit } from './process.js';
import { findRepository, type Repository } from './repository.js';
import { type SafeGit, withSafeGit } from './safe-git.js';

/** One tool call's access to a repository. */
export interface Session extends Repository {
  readonly git: SafeGit;
  /** Sentences for the reply, on whatever was left out or passed over. */
  readonly notes: Set<string>;
}

export async function withSession<T extends object>(
  folder: Folder,
  path: string,
  signal: AbortSignal | undefined,
  use: (session: Session) => Promise<T>,
): Promise<T & { repository: string; notes?: string[] }> {
  const repository = findRepository(folder, path);
  const notes = new Set<string>();
  try {
    const options = { signal, lenders: folder.lenders };
    const result = await withSafeGit(repository.folders, options, (git) =>
      use({ ...repository, git, notes }),
    );
    return { repository: repository.root, ...result, ...(notes.size > 0 && { notes: [...notes] }) };
  } catch (error) {
    throw explain(error, repository);
  }
}

/** As `withSession`, for work that changes the repository, which must not overlap. */
export const withTurn: typeof withSession = (folder, path, signal, use) =>
  oneAtATime(`git ${folder.root}`, () => withSession(folder, path, signal, use));

/** The commit that `ref` names, if any. A blob or a tree has no path to filter, so it is none. */
export async function findCommit({ git }: Session, ref: string): Promise<string | undefined> {
  if (!/^[^-^:\0][^:\0]*$/.test(ref) || /\.\.|\^\{\//.test(ref)) return undefined;
  try {
    return (await git.run(['rev-parse', '--verify', '--quiet', `${ref}^{commit}`])).trim();
  } catch (error) {
    if (error instanceof GitExit && (error.exitCode === 1 || ref.includes('@{'))) return undefined;
    throw error;
  }
}

export async function requireCommit(session: Session, ref: string): Promise<string> {
  const commit = await findCommit(session, ref);
  if (commit) return commit;
  throw new ServerFsError(
    'GIT_REF_NOT_FOUND',
    `${JSON.stringify(ref)} names no commit. Give a branch, a tag or a commit from view "log", and put a file in \`path\`.`,
  );
}

/** Resolves `A..B` or `A...B`, where a missing side is HEAD. Any other ref gives `undefined`. */
export async function findRange(session: Session, ref: string): Promise<string | undefined> {
  const [, from, dots, to] = /^(.*?)(\.\.\.?)(.*)$/.exec(ref) ?? [];
  if (!dots) return undefined;
  const first = await requireCommit(session, from || 'HEAD');
  return `${first}${dots}${await requireCommit(session, to || 'HEAD')}`;
}

/** With no `content`, the id of the empty blob or tree. */
export const objectId = (
  { git }: Session,
  type: 'blob' | 'tree',
  content: Uint8Array = Buffer.alloc(0),
): string =>
  createHash(valueOf(git.config.repository, 'extensions.objectformat') ?? 'sha1')
    .update(`${type} ${content.length}\0`)
    .update(content)
    .digest('hex');

/** A few names for a sentence. */
export const someOf = (paths: readonly string[]): string =>
  paths.slice(0, MAX_NAMED).join(', ') +
  (paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : '');

const MAX_NAMED = 10;
