// What the supervisor's queue does to the world. The supervisor decides whose turn it is, and when.
import { createJournal } from '../bridge/tasks/journal.js';
import { deadlineFromNow } from '../bridge/tasks/new-task.js';
import { earlierTasksOf, type Submission } from '../bridge/tasks/submission.js';
import { type ErrorCode, messageOf, ServerFsError } from '../contract/errors.js';
import { MAX_QUEUED_TASKS } from '../contract/limits.js';
import type { Outcome } from '../contract/outcome.js';
import { isIsolated } from '../copies/find-copy.js';
import { findWorkspace } from '../leases/workspace.js';
import type { Queued } from '../machines/supervisor/types.js';
import { FAULTS } from '../machines/task/faults.js';
import type { QueuedRow } from '../persistence/queue.js';
import type { TaskRow } from '../persistence/task-row.js';
import { prepareTask } from './accepted-task.js';
import type { Root } from './root.js';
import { startTask } from './start-task.js';

/** The refusals that pass without anybody's help, and what a task that meets one waits for. */
const PASSING: Partial<Record<ErrorCode, string>> & { WORKDIR_BUSY: string } = {
  WORKDIR_BUSY: 'its folder, where another writer is at work',
  RESOURCE_EXHAUSTED: 'the server to have fewer files open',
  BRIDGE_CLOSED: 'the Bridge to start again',
};

export const toQueued = ({ task_id, request_json }: QueuedRow): Queued => ({
  id: task_id,
  follows: earlierTasksOf(request_json),
});

/** Stores the task with `save`, and puts it last in the queue. If it throws, neither has happened. */
export function enqueue(root: Root, id: string, request: Submission, save: () => void): void {
  const { store, supervisor } = root;
  const unfinished = earlierTasksOf(request).filter((earlier) => supervisor.isLive(earlier));
  const waiting_for = unfinished.map((earlier) => `task ${earlier}`).join(' and ') || 'its turn';
  const row = { task_id: id, request_json: request, waiting_for };
  if (!supervisor.enqueue(toQueued(row))) {
    throw new ServerFsError(
      'AGENT_TASK_LIMIT_REACHED',
      `${MAX_QUEUED_TASKS} tasks are queued, which is the limit. Wait for one to start, or cancel one.`,
    );
  }
  try {
    store.commitToDisk(() => {
      save();
      store.queue.add(row);
    });
  } catch (error) {
    supervisor.dequeue(id);
    throw error;
  }
}

export function endQueued(root: Root, id: string, outcome: Outcome): void {
  const journal = createJournal(root, id);
  journal.ended(outcome);
  root.supervisor.dequeue(id);
  journal.settled();
}

/**
 * Nothing in here awaits, so what one task finds busy is still busy for those behind it, and they
 * need not try.
 */
export function giveTurns(root: Root, ids: readonly string[]): void {
  /** By alias, what a writer there waits for. */
  const busyWorkdirs = new Map<string, string>();
  for (const id of ids) {
    try {
      const waitedFor = root.store.queue.waitingFor(id);
      const waitingFor = waitedFor && takeTurn(root, id, busyWorkdirs);
      if (waitingFor && waitingFor !== waitedFor) root.store.queue.setWaitingFor(id, waitingFor);
    } catch (error) {
      // Not even its ending could be stored, so it stays for its next turn.
      root.log.warn('turn_failed', { task_id: id, cause: messageOf(error) });
    }
  }
}

/** Starts or ends the task, or gives what it waits for. */
function takeTurn(root: Root, id: string, busyWorkdirs: Map<string, string>): string | undefined {
  const task = root.store.tasks.get(id);
  const alias = task.workdir_alias;
  const needsWorkdir = task.profile !== 'review' && !isIsolated(task);
  try {
    if (task.after_task_id) assertSucceeded(root.store.tasks.get(task.after_task_id));
    if (needsWorkdir && !busyWorkdirs.has(alias) && isBeingRead(root, alias))
      busyWorkdirs.set(
        alias,
        "its folder, where an earlier task's work is being reviewed or copied",
      );
    if (needsWorkdir && busyWorkdirs.has(alias)) return busyWorkdirs.get(alias);
    if (!root.supervisor.admitTask()) return 'room among the running tasks';
    start(root, task);
  } catch (error) {
    const isRefusal = error instanceof ServerFsError;
    if (!isRefusal) root.log.error('turn_failed', { task_id: id, cause: messageOf(error) });
    const { code, message } = isRefusal ? error : FAULTS.crashed;
    if (needsWorkdir && code === 'WORKDIR_BUSY') busyWorkdirs.set(alias, PASSING[code]);
    if (PASSING[code]) return PASSING[code];
    endQueued(root, id, { status: 'failed', code, message: `It never started: ${message}` });
  }
  return undefined;
}

/**
 * Reviewing a workdir and copying it take no lease. A task that does so after another is meant to
 * see that one's work, and not half of the next writer's.
 */
function isBeingRead({ store }: Root, workdir: string): boolean {
  const reads = ({ task_id, copy_id, profile, status }: TaskRow): boolean =>
    copy_id === null ? profile === 'review' : copy_id === task_id && status === 'starting';
  const active = [...store.tasks.list({ workdir, status: 'active' })];
  return active.some((task) => task.after_task_id && task.started_at && reads(task));
}

function assertSucceeded({ task_id, status, error_code }: TaskRow): void {
  if (status === 'succeeded') return;
  const cause = error_code ? ` with ${error_code}` : '';
  throw new ServerFsError(
    'AGENT_EARLIER_TASK_FAILED',
    `task ${task_id} ended as ${status}${cause}.`,
  );
}

function start(root: Root, stored: TaskRow): void {
  const { settings, store } = root;
  const id = stored.task_id;
  const request = store.queue.requestOf(id);
  // A restart may have brought other settings.
  const workdir = findWorkspace(settings, stored)?.workdir;
  if (!workdir || (request.needs_sandbox && !workdir.sandbox.isOn)) {
    const message = `${stored.workdir_alias} has lost its folder or its sandbox since the task was queued.`;
    throw new ServerFsError('WORKDIR_NOT_FOUND', message);
  }
  const task = prepareTask(root, id, { ...request, workdir: workdir.alias });
  const turn = { copy_id: task.copy?.copy_id ?? null, deadline_at: deadlineFromNow(settings) };
  startTask(root, { ...task, row: { ...stored, ...turn } }, () => {
    store.queue.remove(id);
    store.tasks.update(id, turn);
    store.tasks.moveToEnd(id);
  });
}
