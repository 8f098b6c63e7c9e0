import type { UndoCoverage } from '../../contract/changes.js';
import { COMMAND_RUNTIME } from '../../contract/commands.js';
import { messageOf } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import type { Outcome } from '../../contract/outcome.js';
import type {
  ApprovalResolution,
  PendingRequest,
  RequestKind,
  Resolution,
} from '../../contract/requests.js';
import { isTerminal, type TaskWarning } from '../../contract/tasks.js';
import type { NewRequest } from '../../persistence/requests.js';
import type { Store } from '../../persistence/store.js';
import type { TaskChange, TaskRow } from '../../persistence/task-row.js';
import type { SendNotice } from '../notices.js';
import type { Payload } from './payload.js';

export type NewEvent = readonly [type: string, payload: Payload];

export interface JournalServices {
  readonly store: Store;
  readonly log: Log;
  /** Called after each commit, to wake whoever waits on the task. */
  readonly notify: (taskId: string) => void;
  readonly sendNotice: SendNotice;
}

/** Writes one task's history. A change of status commits together with its events, or throws. */
export interface Journal {
  starting(runtime: string): void;
  running(): void;
  requested(request: NewRequest, advice: Payload | undefined): void;
  resolved(requestId: string, resolution: Resolution): void;
  withdrawn(requestId: string): void;
  expired(requestId: string, kind: RequestKind): void;
  ended(outcome: Outcome, before?: readonly NewEvent[]): void;
  /** As `ended`, but does nothing if the task has already ended. */
  endedUnlessOver(outcome: Outcome, before?: readonly NewEvent[]): void;
  settled(): void;
  /** What a snapshot has shown, if anything. After the ending, only the task's view says it. */
  undoCovers(news: UndoCoverage | undefined): void;
  /** For a write whose failure should not end the task. The failure is only logged. */
  note(write: () => void): void;
  /** Notes what a running task has shown so far. */
  progress(change: TaskChange): void;
  /** Adds a warning to the task's view. Returns false if the view has these very words already. */
  warn(warning: TaskWarning): boolean;
  /** Its `updated_at` moves too, which makes a press on an older view of it stale. */
  workWas(done: 'applied' | 'undone' | 'redone' | 'discarded', changeId?: string | null): void;
}

/** Past this many, the view takes only the first warning of each code. The events have the rest. */
const KEPT_WARNINGS = 10;

export function createJournal(services: JournalServices, id: string): Journal {
  const { store, log, notify, sendNotice } = services;
  const { tasks, events, requests } = store;
  const append = (...newEvents: readonly NewEvent[]): void => {
    for (const [type, payload] of newEvents) events.append(id, type, payload);
  };
  const commit = (write: () => void, how = store.commit): void => {
    how(write);
    notify(id);
  };
  /** For a change of status that the owner is told of. */
  const announce: typeof commit = (write, how) => {
    commit(write, how);
    sendNotice(tasks.get(id));
  };
  const ended: Journal['ended'] = (outcome, before = []) =>
    announce(() => {
      requests.retire(id);
      store.queue.remove(id);
      tasks.finish(id, withAdvice(outcome, tasks.get(id)));
      append(...before, ...eventsOf(outcome));
    }, store.commitToDisk);
  const hasEnded = (): boolean => isTerminal(tasks.get(id).status);
  let hasWarned = false;
  function note(write: () => void): void {
    try {
      commit(write);
    } catch (error) {
      if (!hasWarned) log.warn('task_note_lost', { task_id: id, cause: messageOf(error) });
      hasWarned = true;
    }
  }

  return {
    starting: (runtime) =>
      commit(() => {
        tasks.setStatus(id, 'starting');
        append(['task.started', { runtime }]);
      }),
    running: () => commit(() => tasks.setStatus(id, 'running')),
    requested: (request, advice) =>
      announce(() => {
        const { request_id, kind, expires_at } = request;
        requests.insert(id, request);
        tasks.setStatus(id, `waiting_for_${kind}`, { pending_request_id: request_id });
        if (advice) append(['approval.advice', advice]);
        append([`${kind}.requested`, { request_id, expires_at }]);
      }),
    resolved: (requestId, resolution) =>
      commit(() => {
        requests.resolve(requestId, resolution);
        tasks.setStatus(id, 'running');
        append(
          'decision' in resolution
            ? ['approval.resolved', describeDecision(resolution, requests.find(requestId))]
            : ['question.answered', { question_count: resolution.answers.length }],
        );
      }),
    withdrawn: (requestId) =>
      commit(() => {
        requests.retire(id);
        tasks.setStatus(id, 'running');
        append(['interaction.stale', { request_id: requestId }]);
      }),
    expired: (requestId, kind) =>
      commit(() => append(['interaction.expired', { request_id: requestId, kind }])),
    ended,
    endedUnlessOver(outcome, before) {
      if (!hasEnded()) ended(outcome, before);
    },
    settled: () => commit(() => tasks.setSettled(id)),
    undoCovers: (news) => news && note(() => hasEnded() || append(['undo.coverage', news])),
    note,
    progress: (change) => note(() => tasks.update(id, change)),
    warn(warning) {
      let isNew = true;
      note(() => {
        const warnings = tasks.get(id).warnings_json ?? [];
        const alike = warnings.filter(({ code }) => code === warning.code);
        isNew = !alike.some(({ message }) => message === warning.message);
        if (isNew && (alike.length === 0 || warnings.length < KEPT_WARNINGS))
          tasks.update(id, { warnings_json: [...warnings, warning] });
      });
      return isNew;
    },
    workWas: (done, change_id) =>
      note(() => {
        tasks.touch(id);
        append([`work.${done}`, { change_id }]);
      }),
  };
}

const withAdvice = (outcome: Outcome, task: TaskRow): Outcome =>
  'code' in outcome && outcome.canGoOn
    ? { ...outcome, message: `${outcome.message} ${wayOn(task)}` }
    : outcome;

/** Only a task that has a session can be continued. */
function wayOn({ runtime, native_session_id }: TaskRow): string {
  if (native_session_id) return 'Submit again with continue_from_task_id to go on from there.';
  return runtime === COMMAND_RUNTIME ? 'Run it again with run_command.' : 'Submit it again.';
}

/** A denial names its command, since an agent's own events read as if that had run. */
const describeDecision = (
  { decision, by, reason }: ApprovalResolution,
  request: PendingRequest | undefined,
): Payload => ({
  decision,
  by,
  reason,
  command: decision.startsWith('approve') ? undefined : request?.payload.command_display,
});

function eventsOf(outcome: Outcome): NewEvent[] {
  if (outcome.status === 'cancelled') return [['task.cancelled', {}]];
  if (outcome.status !== 'succeeded')
    return [[`task.${outcome.status}`, { error_code: outcome.code }]];
  const { storage, size_bytes, sha256 } = outcome.result;
  const completed: NewEvent = [
    'task.completed',
    { result_storage: storage, result_size_bytes: size_bytes },
  ];
  return storage === 'spool'
    ? [['task.result_spooled', { size_bytes, sha256 }], completed]
    : [completed];
}
