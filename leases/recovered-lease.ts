import { existsSync, statSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { readFileClock } from '../linux/file-clock.js';
import { isCopyMarked, tryLeaseCopy } from './copy-workspace.js';
import { lockFolder } from './folder-lock.js';
import { lockPath, tryLockFile } from './lock-file.js';
import { clearedMarkerPath, markerDir, markerPath } from './marker.js';
import type { WorkspaceIdentity } from './workspace.js';

/** Waiting in `flock` would block a thread, so the lock is tried again at this interval. */
const RETRY_MS = 20;

/** The lease of a task that an earlier Bridge started, taken over from that task's guard. */
export interface RecoveredLease {
  /** True if the guard was killed, so that the agent may still be running. */
  isMarked(): boolean;
  /** How long ago the guard saw the last of the agent, if that is known. Ask before any task starts. */
  agentGoneMsAgo(): Promise<number | undefined>;
  /** Safe to call twice. */
  release(): void;
}

/**
 * Waits until the task's guard has exited, which frees the lock, and then takes the lock. This
 * works even if the settings no longer have the task's folder.
 */
export async function recoverLease(
  lockDir: string,
  task: WorkspaceIdentity & { readonly task_id: string; readonly created_at: string },
  signal: AbortSignal,
): Promise<RecoveredLease> {
  const { workdir_slot: slot, workdir_alias: alias, workdir_root: root } = task;
  // Before the wait, so that no other server can write between the guard's end and the snapshot.
  const folder =
    root === null ? undefined : lockFolder(root, { kind: 'sole', taskId: task.task_id });
  const lock = await waitForLock(() => tryLockFile(lockDir, { slot, alias }), signal).catch(
    (error: unknown) => {
      folder?.release();
      throw error;
    },
  );
  return {
    isMarked: () => existsSync(markerPath(lockDir, slot)),
    async agentGoneMsAgo() {
      // The lock folder may have another clock than the server, so only durations are compared.
      const taskAgeMs = Date.now() - Date.parse(task.created_at);
      const now = await readFileClock(lockDir).catch(() => undefined);
      const goneAt = now && markerRemovedAt(lockDir, slot, now - taskAgeMs);
      return now && goneAt && now - goneAt;
    },
    release() {
      lock.release();
      folder?.release();
    },
  };
}

/** The same for a task that ran in a private copy. */
export async function recoverCopyLease(
  stateDir: string,
  id: string,
  signal: AbortSignal,
): Promise<RecoveredLease> {
  const lease = await waitForLock(() => tryLeaseCopy(stateDir, id), signal);
  return {
    isMarked: () => isCopyMarked(stateDir, id),
    agentGoneMsAgo: async () => undefined,
    release: () => lease.release(),
  };
}

async function waitForLock<Lock>(
  tryToLock: () => Lock | undefined,
  signal: AbortSignal,
): Promise<Lock> {
  for (;;) {
    signal.throwIfAborted();
    const lock = tryToLock();
    if (lock) return lock;
    await setTimeout(RETRY_MS, undefined, { signal });
  }
}

/**
 * The guard removes its marker last of all, which sets the time of the markers' folder. The next
 * task's marker sets that time again, so this must be read before any task starts.
 */
function markerRemovedAt(lockDir: string, slot: number, taskCreatedAt: number): number | undefined {
  if (existsSync(markerPath(lockDir, slot))) return undefined;
  const cleared = statSync(clearedMarkerPath(lockDir, slot), { throwIfNoEntry: false });
  if (cleared !== undefined && cleared.ctimeMs > taskCreatedAt) return undefined;
  // A lock file newer than the task means that a reboot emptied the folder, as it does in /run.
  if (statSync(lockPath(lockDir, slot)).mtimeMs > taskCreatedAt) return undefined;
  return statSync(markerDir(lockDir)).mtimeMs;
}
