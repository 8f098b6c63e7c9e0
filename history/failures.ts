import { ServerFsError, systemCodeOf } from '../contract/errors.js';

/** Its message is shown to clients, so it holds no path. */
export class HistoryFailure extends Error {}

export function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof HistoryFailure) return undefined;
    throw error;
  }
}

/** Words for a client. The messages of system errors hold host paths, so only codes are passed on. */
export function causeOf(error: unknown): string {
  if (error instanceof HistoryFailure) return error.message;
  const code = systemCodeOf(error) ?? 'INTERNAL_ERROR';
  if (DISK_FULL.includes(code)) return 'the disk of the state folder is full';
  if (code === 'STATE_UNUSABLE') return 'the history cannot be opened in the state folder';
  return `the workdir or the history could not be used (${code})`;
}

const DISK_FULL = ['ENOSPC', 'EDQUOT', 'SQLITE_FULL', 'SQLITE_IOERR_SHMSIZE'];

/** For a call that the store has failed. An error that is already worded passes through. */
export function rethrowWorded(error: unknown): never {
  if (error instanceof ServerFsError && error.code !== 'STATE_UNUSABLE') throw error;
  throw new ServerFsError('SNAPSHOT_UNAVAILABLE', `${causeOf(error)}.`, { cause: error });
}
