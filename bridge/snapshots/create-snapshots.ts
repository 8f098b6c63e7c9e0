import type { UndoCoverage } from '../../contract/changes.js';
import type { Log } from '../../contract/log.js';
import { checkPath } from '../../files/check-path.js';
import { assertVisible } from '../../files/filters.js';
import { causeOf } from './failures.js';
import { SNAPSHOT_LIMITS, type SnapshotLimits } from './limits.js';
import { planTaskMove } from './move-task.js';
import { Recent } from './recent.js';
import type { TaskRecord } from './records.js';
import type { Snapshots } from './snapshots.js';
import { keyOf, Store } from './store.js';
import { type PreparedDiff, prepareDiff } from './task-diff.js';
import { captureAfter, captureBefore, pairForDiff } from './task-snapshots.js';
import { mayShow } from './visibility.js';

export interface SnapshotsOptions {
  readonly stateDir: string;
  readonly log: Log;
  readonly limits?: SnapshotLimits;
}

export function createSnapshots(options: SnapshotsOptions): Snapshots {
  const { stateDir, log, limits = SNAPSHOT_LIMITS } = options;
  const store = new Store(stateDir, limits, log);
  const diffs = new Recent<PreparedDiff>();
  const warnOf = (event: string) => (error: unknown) => log.warn(event, { cause: causeOf(error) });
  const coverageOf = (taskId: string): UndoCoverage | undefined => find(taskId)?.coverage;

  function find(taskId: string): TaskRecord | undefined {
    try {
      return store.records.get(taskId);
    } catch {
      // A task can be followed even where the store cannot be read.
      return undefined;
    }
  }

  return {
    store,

    async capture(folder, taskId, moment, signal, { taskPath, agentGoneMsAgo } = {}) {
      const known = coverageOf(taskId);
      const recovery = moment === 'recovered' ? { agentGoneMsAgo } : undefined;
      await store
        .use(() =>
          moment === 'before'
            ? captureBefore(store, folder, taskId, signal, { taskPath })
            : captureAfter(store, folder, taskId, signal, recovery),
        )
        .catch(warnOf('snapshot_not_recorded'));
      const now = coverageOf(taskId);
      return now?.coverage === known?.coverage && now?.reason === known?.reason ? undefined : now;
    },

    viewOf(taskId) {
      const { coverage, lastMove } = find(taskId) ?? {};
      if (!coverage || !lastMove) return coverage;
      const { direction, isFinished } = lastMove;
      const state = direction === 'undo' ? 'undone' : 'redone';
      return { ...coverage, state: isFinished ? state : `partly_${state}` };
    },

    isUnchanged: (taskId) => find(taskId)?.isUnchanged ?? false,

    leftSomeOut: (key) => find(key)?.leftSomeOut ?? false,

    diff: (folder, { task_id, path = '', offset, filters }, atWork) =>
      store.read(task_id, async () => {
        const scope = checkPath(folder, path);
        if (filters) assertVisible({ ...folder, filters }, scope);
        const page = { isFirst: offset === 0, atWork };
        const { pair, isInterim } = await pairForDiff(store, folder, task_id, page);
        const key = JSON.stringify([keyOf(pair), scope, folder.filters, filters]);
        const { summary, pages } = await diffs.get(key, async () =>
          prepareDiff(store, await store.changesOf(pair), scope, mayShow(folder, filters)),
        );
        const note = [
          isInterim && 'The task was still at work, so this is what it had changed by then.',
          summary.hidden_files &&
            'Hidden files changed too. They are not shown, but undo restores them.',
        ].filter(Boolean);
        return {
          task_id,
          ...summary,
          ...(isInterim && { in_progress: true }),
          ...(note.length > 0 && { note: note.join(' ') }),
          ...(await pages.at(offset)),
        };
      }),

    planUndo: (folder, params, signal) =>
      store.read(params.task_id, () => planTaskMove(store, folder, params, signal)),

    forget: (taskIds) => store.forget(taskIds).catch(warnOf('snapshots_not_freed')),
  };
}
