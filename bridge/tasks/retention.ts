import { messageOf } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import type { History } from '../../history/history.js';
import { markedTaskIds } from '../../leases/blocked.js';
import { timestamp } from '../../persistence/sql.js';
import type { Store } from '../../persistence/store.js';
import type { BridgeSettings } from '../../settings/settings.js';
import type { Results } from './results.js';

interface Stores {
  readonly settings: BridgeSettings;
  readonly log: Log;
  readonly store: Store;
  readonly results: Results;
  readonly history: History;
}

const HOUR_MS = 3_600_000;

/** How often a Bridge looks for old tasks while none ends. */
export const purgeIntervalOf = ({ limits }: BridgeSettings): number =>
  Math.min(limits.retention_seconds * 1000, HOUR_MS);

/**
 * Removes the tasks that are past retention, with their files. A failure is only logged. The tasks
 * of one private copy go together, once the copy has gone. Gives the copies that they wait for.
 */
export function purgeOldTasks({ settings, log, store, results, history }: Stores): string[] {
  try {
    const ended = store.tasks.endedBefore(timestamp(-settings.limits.retention_seconds * 1000));
    if (ended.length === 0) return [];
    // `serverfs recover` needs the task that blocks a workdir.
    const blocking = markedTaskIds(settings.stateDir);
    const changesOf = (id: string) => (history.exists ? history.changes.ofTask(id) : []);
    const usedAfter = Date.now() - settings.limits.retention_seconds * 1000;
    const isHeld = (id: string): boolean =>
      blocking.has(id) ||
      // A copy's own records stay for as long as it does, which its actor decides.
      changesOf(id).some(
        ({ kind, isPinned, usedAt }) => kind !== 'copy' && (isPinned || usedAt > usedAfter),
      );
    const due = new Set(ended.map(({ task_id }) => task_id).filter((id) => !isHeld(id)));
    const copies = ended
      .filter(({ task_id, copy_id }) => task_id === copy_id)
      .filter(({ task_id }) => store.copies.tasksIn(task_id).every((id) => due.has(id)))
      .map(({ task_id }) => store.copies.get(task_id));
    const gone = copies.filter(({ state }) => state === 'gone');
    const ids = [
      ...ended
        .filter(({ task_id, copy_id }) => copy_id === null && due.has(task_id))
        .map(({ task_id }) => task_id),
      ...gone.flatMap(({ copy_id }) => store.copies.tasksIn(copy_id)),
    ];
    // Delete the files before the row, so that after a crash the next purge still finds them.
    const changes = ids.flatMap(changesOf).map(({ id }) => id);
    if (changes.length > 0) {
      history.changes.remove(changes);
      void history.tidy();
    }
    results.remove(ids);
    store.commit(() => {
      for (const id of ids) store.tasks.remove(id);
    });
    return copies
      .filter(
        ({ state, acted_at }) => state !== 'gone' && Date.parse(acted_at ?? '1970') <= usedAfter,
      )
      .map(({ copy_id }) => copy_id);
  } catch (error) {
    log.warn('purge_failed', { cause: messageOf(error) });
    return [];
  }
}
