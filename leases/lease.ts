// The right to write in a folder, which tasks, undo, apply and the file tools all need.
import { setTimeout } from 'node:timers/promises';
import { ServerFsError, systemCodeOf } from '../contract/errors.js';
import type { LeaseToHold } from '../linux/guard/start-guard.js';
import { type LeasedFolder, lockFolder, type Writer } from './folder-lock.js';
import { isInside } from './is-inside.js';
import { type Marker, markerFile, readMarkers } from './marker.js';

/** Nothing else writes in the folder until the lease is released. */
export interface Lease {
  /** What the task's guard needs to keep the lease until the agent is gone, if the Bridge dies. */
  forGuard(task: { readonly task_id: string; readonly runtime: string }, now: string): LeaseToHold;
  /** Safe to call twice. */
  release(): void;
}

/** Never waits: it refuses a folder that is being written, or whose last agent may still run. */
export function acquireLease(
  stateDir: string,
  folder: LeasedFolder,
  writer: Writer = { kind: 'sole' },
  { despiteMarker = false } = {},
): Lease {
  const lock = withLockErrors(folder, () => lockFolder(folder, writer));
  try {
    const { rival } = lock;
    if (rival && rival.kind !== 'marker') throw busy(folder.alias, rival.taskId);
    if (!despiteMarker) {
      const [marker] = withLockErrors(folder, () => markersOver(stateDir, folder));
      if (marker || rival) throw blocked(folder.alias, marker);
    }
    // A file tool needs no lock where a task can have none.
    if (!lock.isHeld && writer.kind === 'sole') throw unavailable(folder.alias, 'cannot be locked');
  } catch (error) {
    lock.release();
    throw error;
  }
  return {
    forGuard: ({ task_id, runtime }, now) => ({
      fds: lock.fds,
      marker: markerFile(stateDir, { task_id, runtime, created_at: now, folder }),
    }),
    release: () => lock.release(),
  };
}

/** Runs a file tool's `write` under a lease that it shares with other file tools, of any server. */
export async function withSharedLease<T>(
  stateDir: string,
  folder: LeasedFolder,
  write: () => Promise<T>,
): Promise<T> {
  const lease = acquireLease(stateDir, folder, { kind: 'files' });
  try {
    return await write();
  } finally {
    lease.release();
  }
}

/** The kernel cannot wait for a shared lock to go, so the folder is tried at this interval. */
const RETRY_MS = 20;

/** Takes over the folder of a task that an earlier Bridge started, once the task's guard is gone. */
export async function recoverLease(
  folder: LeasedFolder,
  taskId: string,
  signal: AbortSignal,
): Promise<Pick<Lease, 'release'>> {
  for (;;) {
    signal.throwIfAborted();
    const lock = lockFolder(folder, { kind: 'sole', taskId });
    if (!lock.rival || lock.rival.kind === 'marker') return lock;
    lock.release();
    await setTimeout(RETRY_MS, undefined, { signal });
  }
}

/** This state folder's markers in `folder`, above it or below it. */
export const markersOver = (stateDir: string, folder: LeasedFolder): Marker[] =>
  readMarkers(stateDir).filter(({ folder: marked }) =>
    marked.isCopy || folder.isCopy
      ? marked.root === folder.root
      : isInside(marked.root, folder.root) || isInside(folder.root, marked.root),
  );

export const busy = (alias: string, taskId?: string): ServerFsError =>
  new ServerFsError(
    'WORKDIR_BUSY',
    taskId === undefined
      ? `another writer is changing ${alias}. Try again shortly.`
      : `task ${taskId} is changing ${alias}. Wait for it with get_agent_task, or cancel it. If this server has no such task, another ServerFS server runs it, so try again later.`,
  );

/** Without a `marker`, all that is known is the lock that the marker's Bridge keeps. */
function blocked(alias: string, marker: Marker | undefined): ServerFsError {
  const ask = 'Ask the person at the server to run';
  if (!marker) {
    const message = `an agent may still be running in ${alias}, or in a folder that overlaps it. ${ask} \`serverfs recover\` with the settings of that agent's Bridge.`;
    return new ServerFsError('WORKDIR_RECOVERY_REQUIRED', message);
  }
  const { alias: marked, isCopy } = marker.folder;
  return new ServerFsError(
    'WORKDIR_RECOVERY_REQUIRED',
    isCopy
      ? 'an agent may still be running in the private copy, since its guard was killed. You can still apply its work, or discard it with force: true.'
      : `an agent may still be running in ${marked}. ${ask} \`serverfs recover ${marked}\`.`,
  );
}

function withLockErrors<T>({ alias }: LeasedFolder, use: () => T): T {
  try {
    return use();
  } catch (error) {
    const code = systemCodeOf(error);
    if (code === 'EMFILE' || code === 'ENFILE')
      throw new ServerFsError('RESOURCE_EXHAUSTED', 'too many files are open. Try again shortly.');
    throw code ? unavailable(alias, `cannot be locked (${code})`) : error;
  }
}

const unavailable = (alias: string, fault: string): ServerFsError =>
  new ServerFsError(
    'AGENT_LOCK_UNAVAILABLE',
    `the folder of ${alias} ${fault}. Ask the person at the server to run \`serverfs doctor\`.`,
  );
