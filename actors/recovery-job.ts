import { createJournal, type NewEvent } from '../bridge/tasks/journal.js';
import type { Fault } from '../contract/outcome.js';
import { workspaceOfTask } from '../copies/find-copy.js';
import { endInCopy } from '../copies/record-task.js';
import { measureTask } from '../history/diff/measure.js';
import { endChange } from '../history/record-task.js';
import { mayShow } from '../history/visibility.js';
import { markedTaskIds } from '../leases/blocked.js';
import { copyFolder } from '../leases/copy-workspace.js';
import type { LeasedFolder } from '../leases/folder-lock.js';
import { type Lease, recoverLease } from '../leases/lease.js';
import type { Recoverable } from '../machines/supervisor/types.js';
import { FAULTS } from '../machines/task/faults.js';
import type { TaskRow } from '../persistence/task-row.js';
import type { Services } from './services.js';

/** Binds the recovery machine's ports to a task that an earlier Bridge left unsettled. */
export function createRecoveryJob(services: Services, task: TaskRow): Recoverable {
  const { settings, history } = services;
  const journal = createJournal(services, task.task_id);
  const { copy_id: copyId } = task;
  const workspace = workspaceOfTask(services, task);
  let lease: Pick<Lease, 'release'> | undefined;
  /** `null` is "no proof either way". */
  let isProviderActive: boolean | null = null;

  return {
    id: task.task_id,
    recovery: {
      // The old guard is already at work. It lets go of the lock when the tree is gone.
      async endProcesses(signal) {
        if (task.profile === 'review' && copyId === null) return;
        const folder = leasedFolder(settings.stateDir, task) ?? workspace;
        if (!folder) return;
        isProviderActive = true;
        lease = await recoverLease(folder, task.task_id, signal);
        isProviderActive = markedTaskIds(settings.stateDir).has(task.task_id) ? null : false;
      },
      async snapshot(signal) {
        if (!lease || !workspace) return;
        const id = task.task_id;
        // Nobody else writes in a private copy, so there a late snapshot is as true as any.
        journal.undoCovers(
          await (copyId === null
            ? endChange(history, workspace, id, { signal, isLate: true })
            : endInCopy(services, { id, copyId, workspace }, signal)),
        );
        journal.progress({ changes_json: await measureTask(history, id, mayShow(workspace)) });
      },
      releaseLease: () => lease?.release(),
      record() {
        const isOverdue = Date.parse(task.deadline_at ?? '') <= Date.now();
        const fault = isOverdue ? FAULTS.deadline : FAULTS.restarted;
        const newEvents = recoveryEvents(task, isProviderActive, fault);
        journal.endedUnlessOver({ status: 'interrupted', ...fault }, newEvents);
        journal.settled();
      },
    },
  };
}

/** This works even if the settings no longer have the folder. The Python ServerFS stored no root. */
function leasedFolder(stateDir: string, task: TaskRow): LeasedFolder | undefined {
  if (task.copy_id !== null) return copyFolder(stateDir, task.copy_id);
  return task.workdir_root === null
    ? undefined
    : { alias: task.workdir_alias, root: task.workdir_root };
}

function recoveryEvents(task: TaskRow, isActive: boolean | null, fault: Fault): NewEvent[] {
  const { runtime, native_session_id: session } = task;
  const ifStopped = session ? 'SESSION_RESUMABLE' : 'NOT_RECOVERABLE';
  const finding = { status: isActive ? 'UNKNOWN' : ifStopped, provider_active: isActive };
  return [
    ['runtime.reconcile_started', { runtime }],
    ['runtime.reconcile_finished', { runtime, ...finding }],
    ['task.reconciled', { ...finding, error_code: fault.code }],
  ];
}
