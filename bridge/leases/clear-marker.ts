import { existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { lockPath, markerDir, markerPath } from '../../files/lease.js';

/** Frees a slot whose guard never did. The marker is kept aside, as the sign of that. */
export function clearMarker(lockDir: string, slot: number): void {
  rmSync(clearedPath(lockDir, slot), { recursive: true, force: true });
  renameSync(markerPath(lockDir, slot), clearedPath(lockDir, slot));
}

/**
 * When the guard of a task made at `createdAt` removed its marker, which was its last act.
 * `undefined` if it did not. Holds only until the next task starts.
 */
export function guardFinishedAt(
  lockDir: string,
  slot: number,
  createdAt: number,
): number | undefined {
  const cleared = statSync(clearedPath(lockDir, slot), { throwIfNoEntry: false });
  // A lock file newer than the task means that a reboot emptied the folder, as it does in /run.
  const isUnproven =
    existsSync(markerPath(lockDir, slot)) ||
    (cleared !== undefined && cleared.ctimeMs > createdAt) ||
    statSync(lockPath(lockDir, slot)).mtimeMs > createdAt;
  return isUnproven ? undefined : statSync(markerDir(lockDir)).mtimeMs;
}

const clearedPath = (lockDir: string, slot: number): string => `${lockPath(lockDir, slot)}.cleared`;
