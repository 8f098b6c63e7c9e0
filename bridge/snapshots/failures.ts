import { ServerFsError, systemCodeOf } from '../../contract/errors.js';

/** A limit was met. The message is shown to clients, so it holds no path. */
export class SnapshotRefused extends Error {}

/** An object is missing from the store, or is not what was put there. */
export class DamagedStore extends Error {}

export const unavailable = (reason: string): ServerFsError =>
  new ServerFsError('SNAPSHOT_UNAVAILABLE', `this task has no diff and no undo: ${reason}.`);

/** For a call that has failed in the store. A full disk has cost the task nothing. */
export const storeFailure = (error: unknown): ServerFsError =>
  isDiskFull(error)
    ? new ServerFsError('SNAPSHOT_UNAVAILABLE', `${causeOf(error)}. Free some room, and try again.`)
    : unavailable(`its snapshots cannot be read, as ${causeOf(error)}`);

const isDiskFull = (error: unknown): boolean =>
  ['ENOSPC', 'EDQUOT'].includes(systemCodeOf(error) ?? '');

/** Words for a client. The messages of system errors hold host paths, so only codes are passed on. */
export function causeOf(error: unknown): string {
  if (error instanceof SnapshotRefused) return error.message;
  if (error instanceof DamagedStore) return 'files in the snapshot store are missing or damaged';
  const code = systemCodeOf(error);
  if (isDiskFull(error)) return 'the disk of the state folder is full';
  if (code === 'STATE_UNUSABLE') return 'the snapshot store cannot be made in the state folder';
  return `the workdir or the snapshot store could not be used (${code ?? 'INTERNAL_ERROR'})`;
}

export const ABORTED = 'it passed its time limit, or a cancel or shutdown stopped it';
