// A folder is blocked when it has a marker and no lease: see `marker.ts`.
import { watch } from 'node:fs';
import { messageOf } from '../contract/errors.js';
import type { Log } from '../contract/log.js';
import { type FolderLock, findWriter, type LeasedFolder, lockFolder } from './folder-lock.js';
import { busy, markersOver } from './lease.js';
import { type Marker, markerDir, readMarkers, removeMarker } from './marker.js';
import { type LeaseSettings, withInnerWorkdirs } from './workspace.js';

export type { Marker };

/** The tasks whose agents may be running outside the sandbox. */
export const markedTaskIds = (stateDir: string): Set<string> =>
  new Set(readMarkers(stateDir).map(({ task_id }) => task_id));

/** The workdirs that have a marker. The settings may have changed or dropped the alias since. */
export const markedWorkdirs = (stateDir: string): LeasedFolder[] =>
  readMarkers(stateDir).flatMap(({ folder }) => (folder.isCopy ? [] : folder));

/** Takes no lock, so it never gets in the way of a writer. */
export function inspectLease(
  stateDir: string,
  folder: LeasedFolder,
): 'free' | 'held' | 'blocked' | 'not lockable' {
  const { isHeld, rival } = findWriter(folder);
  if (!isHeld) return 'not lockable';
  if (rival?.kind === 'sole') return 'held';
  return rival?.kind === 'marker' || markersOver(stateDir, folder).length > 0 ? 'blocked' : 'free';
}

/** Removes each marker that blocks `folder`, if `confirm` agrees. Refuses while a guard lives. */
export async function unblock(
  stateDir: string,
  folder: LeasedFolder,
  confirm: (marker: Marker) => Promise<boolean>,
): Promise<'not blocked' | 'declined' | 'freed'> {
  const markers = markersOver(stateDir, folder);
  const abandoned = markers.filter((marker) => !hasGuard(marker));
  if (markers[0] && abandoned.length === 0) throw busy(folder.alias, markers[0].task_id);
  for (const marker of abandoned) {
    if (!(await confirm(marker))) return 'declined';
    removeMarker(stateDir, marker.task_id);
  }
  return abandoned.length > 0 ? 'freed' : 'not blocked';
}

function hasGuard({ folder, task_id }: Marker): boolean {
  const { rival } = findWriter(folder);
  return rival?.kind === 'sole' && rival.taskId === task_id;
}

/**
 * Servers with other state folders cannot read this Bridge's markers. So the Bridge keeps a lock on
 * the folder of each marker, until the returned function is called.
 */
export function publishMarkers({ stateDir, workdirs }: LeaseSettings, log: Log): () => void {
  let locks: FolderLock[] = [];
  const replaceLocks = (next: FolderLock[]): void => {
    for (const lock of locks) lock.release();
    locks = next;
  };
  const warn = (error: unknown): void =>
    log.warn('markers_not_published', { cause: messageOf(error) });

  function refresh(): void {
    const next: FolderLock[] = [];
    try {
      for (const { folder, task_id: taskId } of readMarkers(stateDir)) {
        if (folder.isCopy) continue;
        next.push(lockFolder(withInnerWorkdirs(folder, workdirs), { kind: 'marker', taskId }));
      }
    } catch (error) {
      warn(error);
    }
    replaceLocks(next);
  }

  try {
    const watcher = watch(markerDir(stateDir), { persistent: false }, refresh).on('error', warn);
    refresh();
    return () => {
      watcher.close();
      replaceLocks([]);
    };
  } catch (error) {
    // Without a watch, a lock would outlast its marker.
    warn(error);
    return () => {};
  }
}
