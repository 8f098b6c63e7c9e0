import { existsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { guardFinishedAt } from '../bridge/leases/clear-marker.js';
import { createJournal, type NewEvent } from '../bridge/tasks/journal.js';
import { ranIn } from '../bridge/tasks/placement.js';
import { ServerFsError } from '../contract/errors.js';
import type { Fault } from '../contract/outcome.js';
import { type Lease, lockSlot, markerPath, type Slot } from '../files/lease.js';
import type { Recoverable } from '../machines/supervisor/types.js';
import { FAULTS } from '../machines/task/faults.js';
import type { TaskRow } from '../persistence/task-row.js';
import type { Services } from './services.js';

/** `flock` cannot be waited for without blocking a thread. */
const LOCK_RETRY_MS = 20;

/** Binds the recovery machine's ports to a task that an earlier Bridge left unsettled. */
export function createRecoveryJob(services: Services, task: TaskRow): Recoverable {
  const { lockDir, workdirs, extras } = services.settings;
  const journal = createJournal(services, task.task_id);
  const slot = { slot: task.workdir_slot, alias: task.workdir_alias };
  const workdir = workdirs.find((candidate) => ranIn(task, candidate));
  let lease: Lease | undefined;
  /** `null` is "no proof either way". */
  let isProviderActive: boolean | null = null;

  return {
    id: task.task_id,
    recovery: {
      // The old guard is already at work. It lets go of the lock when the tree is gone.
      async endProcesses(signal) {
        if (task.profile === 'review') return;
        isProviderActive = true;
        lease = await waitForLock(lockDir, slot, signal);
        isProviderActive = existsSync(markerPath(lockDir, slot.slot)) ? null : false;
      },
      async snapshot(signal) {
        if (!lease || !workdir || !extras) return;
        const goneAt = guardFinishedAt(lockDir, slot.slot, Date.parse(task.created_at));
        await services.snapshots.capture(workdir, task.task_id, 'recovered', signal, goneAt);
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

async function waitForLock(lockDir: string, slot: Slot, signal: AbortSignal): Promise<Lease> {
  for (;;) {
    signal.throwIfAborted();
    try {
      return lockSlot(lockDir, slot);
    } catch (error) {
      if (!(error instanceof ServerFsError) || error.code !== 'WORKDIR_BUSY') throw error;
    }
    await setTimeout(LOCK_RETRY_MS, undefined, { signal });
  }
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
