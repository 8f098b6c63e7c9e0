import { type ErrorCode, messageOf } from '../contract/errors.js';
import { pathError } from '../files/errors.js';
import type { Folder } from '../settings/settings.js';
import { NotConfined } from './confinement.js';
import { GitExit } from './process.js';

/** A repository, by the top of its work tree in a folder. */
interface Place {
  readonly folder: Folder;
  readonly root: string;
}

export const refusal = ({ folder, root }: Place, code: ErrorCode, detail: string): Error =>
  pathError(code, folder, root, detail);

export const notConfined = (place: Place, reason: string): Error =>
  refusal(
    place,
    'REPOSITORY_NOT_CONFINED',
    `${reason}, so git could read what this workdir does not show. The person at the server must run git there.`,
  );

/** Rewords a failure of git or of the system, whose own words may hold host paths and filtered names. */
export function explain(error: unknown, repository: Place): unknown {
  if (error instanceof NotConfined) return notConfined(repository, error.message);
  const isGits = error instanceof GitExit;
  if (!isGits && !(error instanceof Error && 'syscall' in error)) return error;
  const words = isGits ? error.stderr : messageOf(error);
  const cause = CAUSES.find(([pattern]) => pattern.test(words)) ?? (isGits ? UNKNOWN : undefined);
  return cause ? refusal(repository, cause[1], cause[2]) : error;
}

type Cause = readonly [stderr: RegExp, code: ErrorCode, detail: string];

const lockedBy = (file: string): string =>
  `is locked by ${file} in its git folder. Try again. If no git is running, the lock is stale, and the person at the server must delete it.`;

export const LACKS_OBJECT =
  'lacks an object that this needs. It is damaged, or a partial clone, for which nothing is fetched.';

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
    'could not be used, because a disk is full.',
  ],
  [
    /Permission denied|insufficient permission|Read-only file system/i,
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
  [
    /would be overwritten|would be removed|would lose untracked|resolve your current index/,
    'GIT_CHECKOUT_CONFLICT',
    'has uncommitted or ignored files where the branches differ, so nothing was changed. Commit or restore them first.',
  ],
  [
    /already (checked out at|used by worktree)/,
    'GIT_CHECKOUT_CONFLICT',
    'has that branch checked out in another work tree.',
  ],
  [
    /exists; cannot create/,
    'INVALID_REQUEST',
    'cannot have both a branch "a" and a branch "a/b". Choose another name.',
  ],
  [/no merge base/, 'GIT_REF_NOT_FOUND', 'has no commit that both refs share. Use two dots.'],
  [/not a git repository/, 'NOT_A_REPOSITORY', 'has a .git that is not a whole repository.'],
  [/bad (\w+ )?config/, 'GIT_FAILED', 'has a git config that git cannot parse.'],
  [
    /unknown repository extension/,
    'GIT_FAILED',
    "has a format that needs a newer git than the server's.",
  ],
  [/unable to read|bad object|bad tree|could not read/i, 'GIT_FAILED', LACKS_OBJECT],
];

const UNKNOWN: Cause = [
  /^/,
  'GIT_FAILED',
  "made git fail. Git's message is withheld, since it may quote filtered files. Running git at the server shows it.",
];
