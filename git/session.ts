import { createHash } from 'node:crypto';
import { type ErrorCode, ServerFsError } from '../contract/errors.js';
import { pathError } from '../files/errors.js';
import type { Folder } from '../settings/settings.js';
import { unreadSettings, valueOf } from './config.js';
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
  signal: AbortSignal,
  use: (session: Session) => Promise<T>,
): Promise<T & { repository: string; notes?: string[] }> {
  const repository = await findRepository(folder, path);
  const notes = new Set<string>();
  try {
    const result = await withSafeGit(repository.folders, signal, (git) => {
      const unread = unreadSettings(git.config.repository).join(', ');
      if (unread)
        notes.add(`The repository's config names other files (${unread}), which were not read.`);
      return use({ ...repository, git, notes });
    });
    return { repository: repository.root, ...result, ...(notes.size > 0 && { notes: [...notes] }) };
  } catch (error) {
    throw explain(error, repository);
  }
}

/** Rewords a failure of git, whose own words may hold host paths and filtered names. */
export function explain(error: unknown, { folder, root }: Repository): unknown {
  if (!(error instanceof GitExit)) return error;
  const [, code, detail] = CAUSES.find(([pattern]) => pattern.test(error.stderr)) ?? UNKNOWN;
  return pathError(code, folder, root, detail);
}

/** The commit that `ref` names, if any. A blob or a tree has no path to filter, so it is none. */
export async function findCommit({ git }: Session, ref: string): Promise<string | undefined> {
  if (!/^[^-^:\0][^:\0]*$/.test(ref) || ref.includes('..')) return undefined;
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

export const emptyObject = ({ git }: Session, type: 'blob' | 'tree'): string =>
  createHash(valueOf(git.config.repository, 'extensions.objectformat') ?? 'sha1')
    .update(`${type} 0\0`)
    .digest('hex');

/** A few names for a sentence. */
export const someOf = (paths: readonly string[]): string =>
  paths.slice(0, MAX_NAMED).join(', ') +
  (paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : '');

const MAX_NAMED = 10;

type Cause = readonly [stderr: RegExp, code: ErrorCode, detail: string];

const lockedBy = (file: string): string =>
  `is locked by ${file} in its git folder. Try again. If no git is running, the lock is stale, and the person at the server must delete it.`;

const CAUSES: readonly Cause[] = [
  [/index\.lock': File exists/, 'GIT_BUSY', lockedBy('index.lock')],
  [/\.lock': File exists/, 'GIT_BUSY', lockedBy('a .lock file of HEAD or the branch')],
  [/but expected|reference already exists/, 'GIT_BUSY', 'got another commit meanwhile. Try again.'],
  [
    /identity unknown|tell me who you are|empty ident name/,
    'GIT_IDENTITY_MISSING',
    'has no git identity to commit as. The person at the server must set user.name and user.email with `git config`.',
  ],
  [
    /No space left|out of diskspace|quota exceeded/i,
    'GIT_FAILED',
    'was not written: the disk is full.',
  ],
  [
    /Permission denied|insufficient permission|Read-only file system/,
    'ACCESS_DENIED',
    "has a file that git needs, and that the server's user may not read or write.",
  ],
  [
    /would be replaced by/,
    'GIT_FAILED',
    'has core.safecrlf set, and git would change the line endings of a file.',
  ],
  [
    /as both a file and as a directory/,
    'GIT_FAILED',
    'has a file where a folder was, or the reverse. Name both the old and the new paths.',
  ],
  [/no merge base/, 'GIT_REF_NOT_FOUND', 'has no commit that both refs share. Use two dots.'],
  [/not a git repository/, 'NOT_A_REPOSITORY', 'has a .git that is not a whole repository.'],
  [/bad (\w+ )?config/, 'GIT_FAILED', 'has a git config that git cannot parse.'],
  [
    /unknown repository extension/,
    'GIT_FAILED',
    "has a format that needs a newer git than the server's.",
  ],
  [
    /unable to read|bad object|bad tree|could not read/i,
    'GIT_FAILED',
    'lacks an object that this needs. It is damaged, or a partial clone, for which nothing is fetched.',
  ],
];

const UNKNOWN: Cause = [
  /^/,
  'GIT_FAILED',
  "made git fail. Git's message is withheld, since it may quote filtered files. Running git at the server shows it.",
];
