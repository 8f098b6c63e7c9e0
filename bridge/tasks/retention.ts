import { messageOf } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import { markedTaskIds } from '../../leases/blocked.js';
import { timestamp } from '../../persistence/sql.js';
import type { Store } from '../../persistence/store.js';
import type { BridgeSettings } from '../../settings/settings.js';
import type { Snapshots } from '../snapshots/snapshots.js';
import type { Results } from './results.js';

interface Stores {
  readonly settings: BridgeSettings;
  readonly log: Log;
  readonly store: Store;
  readonly results: Results;
  readonly snapshots: Snapshots;
}

/** Removes the tasks that are past retention, with their files. A failure is only logged. */
export function purgeOldTasks({ settings, log, store, results, snapshots }: Stores): void {
  try {
    const due = store.tasks.endedBefore(timestamp(-settings.limits.retention_seconds * 1000));
    if (due.length === 0) return;
    // `serverfs recover` needs the task that blocks a workdir.
    const blocking = markedTaskIds(settings.lockDir);
    const ids = due.filter((id) => !blocking.has(id));
    // Delete the files before the row, so that after a crash the next purge still finds them.
    void snapshots.forget(ids);
    results.remove(ids);
    store.commit(() => {
      for (const id of ids) store.tasks.remove(id);
    });
  } catch (error) {
    log.warn('purge_failed', { cause: messageOf(error) });
  }
}
