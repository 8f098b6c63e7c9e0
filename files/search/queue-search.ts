import pLimit from 'p-limit';
import { ServerFsError } from '../../contract/errors.js';

export interface Deadlines {
  /** Stop looking for files. */
  readonly scan: AbortSignal;
  /** Stop confirming those found. It comes a little later, so that a timeout has results. */
  readonly confirm: AbortSignal;
}

/** Runs `search` once fewer than `MAX_RUNNING_SEARCHES` are running. The wait counts towards `timeoutMs`. */
export async function queueSearch<T>(
  timeoutMs: number,
  signal: AbortSignal,
  search: (deadlines: Deadlines) => Promise<T>,
): Promise<T> {
  if (limitSearches.pendingCount >= MAX_WAITING) {
    throw new ServerFsError(
      'RESOURCE_EXHAUSTED',
      'too many searches are running. Try again shortly.',
    );
  }
  signal.throwIfAborted();
  const scan = new AbortController();
  const confirm = new AbortController();
  const timers = [
    setTimeout(() => scan.abort(), timeoutMs),
    setTimeout(() => confirm.abort(), timeoutMs + CONFIRM_GRACE_MS),
  ];
  const deadlines = {
    scan: AbortSignal.any([signal, scan.signal]),
    confirm: AbortSignal.any([signal, confirm.signal]),
  };
  try {
    const found = await limitSearches(() => search(deadlines));
    signal.throwIfAborted();
    return found;
  } finally {
    for (const timer of timers) clearTimeout(timer);
  }
}

export const MAX_RUNNING_SEARCHES = 4;
const MAX_WAITING = 64;
const CONFIRM_GRACE_MS = 2000;

const limitSearches = pLimit(MAX_RUNNING_SEARCHES);
