import { watch } from 'node:fs';
import { messageOf } from '../contract/errors.js';
import type { Log } from '../contract/log.js';
import { type FolderLock, lockFolder } from './folder-lock.js';
import { rootsInside } from './lease.js';
import { markerDir, readMarkers } from './marker.js';
import type { LeaseSettings } from './workspace.js';

/**
 * Other servers cannot read this Bridge's markers, and a killed guard takes its locks with it. So
 * the Bridge keeps a lock on the folder of each marker, until the returned function is called.
 */
export function publishMarkers({ lockDir, workdirs }: LeaseSettings, log: Log): () => void {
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
      for (const { workdir_alias, task_id: taskId } of readMarkers(lockDir)) {
        const root = workdirs.find(({ alias }) => alias === workdir_alias)?.root;
        if (root === undefined) continue;
        next.push(lockFolder(root, { kind: 'marker', taskId }, rootsInside(root, workdirs)));
      }
    } catch (error) {
      warn(error);
    }
    replaceLocks(next);
  }

  try {
    const watcher = watch(markerDir(lockDir), { persistent: false }, refresh).on('error', warn);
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
