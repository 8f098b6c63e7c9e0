import { ServerFsError } from '../../contract/errors.js';
import type { FilterRules } from '../../contract/filters.js';
import type { Log } from '../../contract/log.js';
import { checkPath } from '../../files/check-path.js';
import { assertVisible, isVisible } from '../../files/filters.js';
import { isWithin } from '../../files/path.js';
import type { Folder } from '../../settings/settings.js';
import { applyUndo, assertFeasible } from './apply-undo.js';
import { compare } from './compare.js';
import { diffPage } from './diff-page.js';
import { causeOf } from './failures.js';
import { SNAPSHOT_LIMITS, type SnapshotLimits } from './limits.js';
import { planUndo } from './plan-undo.js';
import { listFiles, listKept, listNotCovered } from './reply.js';
import type { Snapshots } from './snapshots.js';
import { Store } from './store.js';

export interface SnapshotsOptions {
  readonly stateDir: string;
  readonly log: Log;
  readonly limits?: SnapshotLimits;
}

export function createSnapshots(options: SnapshotsOptions): Snapshots {
  const { stateDir, log, limits = SNAPSHOT_LIMITS } = options;
  const store = new Store(stateDir, limits, log);
  const { objects } = store;
  const warnOf = (event: string) => (error: unknown) => log.warn(event, { cause: causeOf(error) });

  return {
    capture: (...args) => store.capture(...args).catch(warnOf('snapshot_not_recorded')),

    forget: (taskIds) => store.forget(taskIds).catch(warnOf('snapshots_not_freed')),

    diff: (workdir, { task_id, path = '', offset, filters }) =>
      store.read(task_id, async (snapshots) => {
        const scope = checkPath(workdir, path);
        if (filters) assertVisible({ ...workdir, filters }, scope);
        const all = await compare(objects, snapshots, visibleUnderBoth(workdir, filters));
        const changes = all.changes.filter((change) => isWithin(change.path, scope));
        const uncovered = all.uncovered.filter(
          (item) => isWithin(item.path, scope) || isWithin(scope, item.path),
        );
        return {
          task_id,
          ...listFiles(changes),
          not_covered: listNotCovered(uncovered, snapshots, limits),
          ...(await diffPage(objects, changes, offset)),
        };
      }),

    planUndo: (workdir, { task_id, dry_run, filters }) =>
      store.read(task_id, async (snapshots) => {
        const isInView = visibleUnderBoth(workdir, filters);
        const { changes, uncovered } = await compare(objects, snapshots, isInView);
        const plan = await planUndo(workdir, changes);
        await assertFeasible(workdir, objects, plan);
        const notCovered = listNotCovered(uncovered, snapshots, limits);
        const not_covered = [...notCovered, ...listKept(plan.kept)];
        return {
          reply: { task_id, ...listFiles(changes), not_covered, dry_run, undone: !dry_run },
          write: (signal) =>
            store.read(task_id, () =>
              applyUndo(workdir, objects, plan, log, signal).catch(throwInterrupted),
            ),
        };
      }),
  };
}

function visibleUnderBoth(folder: Folder, filters?: FilterRules): (path: string) => boolean {
  const views = filters ? [folder, { ...folder, filters }] : [folder];
  return (path) => views.every((view) => isVisible(view, path));
}

function throwInterrupted(error: unknown): never {
  const { code, message } =
    error instanceof ServerFsError
      ? error
      : { code: 'MUTATION_IO_ERROR' as const, message: `${causeOf(error)}.` };
  const advice = 'Undo stopped part way. Once that is mended, run it again to restore the rest.';
  throw new ServerFsError(code, `${message} ${advice}`, { cause: error });
}
