import type { Exit } from '../linux/guard/guarded-process.js';

const DISK_FULL = 'A disk on the server is full. Ask the owner to free some space, then try again.';
const OVERLOADED = 'The server is short of memory, processes or open files. Try again later.';
const ASK_DOCTOR = 'Ask the owner to run `serverfs doctor` on the server.';

/** The causes that are no fault of the program. Its sandbox or its marker is written first, which needs room. */
const ADVICE: Readonly<Record<string, string>> = {
  ENOSPC: DISK_FULL,
  EDQUOT: DISK_FULL,
  EAGAIN: OVERLOADED,
  ENOMEM: OVERLOADED,
  EMFILE: OVERLOADED,
  ENFILE: OVERLOADED,
  E2BIG: 'Its arguments are too long for Linux.',
};

/** Follows a program's name. `ifUnusable` is the advice for one that is missing or may not be run. */
export function describeStartError(
  { startError: cause = '', stderr }: Pick<Exit, 'startError' | 'stderr'>,
  ifUnusable = ASK_DOCTOR,
): string {
  if (cause === 'SANDBOX')
    return `could not be started in its sandbox (${stderr.trim()}). ${ASK_DOCTOR}`;
  const advice = ['ENOENT', 'EACCES'].includes(cause) ? ifUnusable : (ADVICE[cause] ?? ASK_DOCTOR);
  return `could not be started (${cause}). ${advice}`;
}

export const CHECK_PROGRAM =
  "Ask the owner to check that its program is installed, may be run, and is on the Bridge's PATH. One in an unusual place needs SERVERFS_SANDBOX_READ.";
