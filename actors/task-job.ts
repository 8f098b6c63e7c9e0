import { createActivity } from '../bridge/tasks/activity.js';
import { createJournal } from '../bridge/tasks/journal.js';
import { withoutHostPaths } from '../bridge/tasks/resolve-task.js';
import { withNobodyThere } from '../bridge/tasks/unattended.js';
import type { ApprovalAdvice } from '../contract/advice.js';
import { approval } from '../contract/requests.js';
import { beginInCopy, endInCopy } from '../copies/record-task.js';
import { measureTask } from '../history/diff/measure.js';
import { beginChange, endChange } from '../history/record-task.js';
import { mayShow } from '../history/visibility.js';
import type { Job } from '../machines/supervisor/types.js';
import { FAULTS } from '../machines/task/faults.js';
import type { TaskInput, TaskPorts } from '../machines/task/types.js';
import { timestamp } from '../persistence/sql.js';
import type { AcceptedTask } from './accepted-task.js';
import { linkCheck } from './check-link.js';
import type { CopyVisit } from './copy-visit.js';
import { linkProvider } from './provider-link.js';
import type { Services } from './services.js';
import { createTaskScopes } from './task-scopes.js';

/** Binds the task machine's ports to one real task. Nothing happens until the machine says so. */
export function createTaskJob(
  services: Services,
  task: AcceptedTask,
  visit?: CopyVisit,
): Job<TaskInput> {
  const { settings, store, history } = services;
  const { limits } = settings;
  const { row, submission, workspace, lease } = task;
  const id = row.task_id;

  const scopes = createTaskScopes(services, task, {
    visit,
    warn: (code, message) => activity.warn(code, message),
  });
  const { mask } = scopes;
  const journal = createJournal(services, id);
  const activity = createActivity({ id, store, journal, mask, limits });
  const parts = { scopes, journal, activity };
  const check = linkCheck(services, task, parts);
  let provider = linkProvider(services, task, parts, {
    prompt: submission.unattended ? withNobodyThere(submission.prompt) : submission.prompt,
    resumeSessionId: task.resumeSessionId,
  });

  function detach(): void {
    provider.detach();
    check.detach();
  }

  async function snapshotAfter(signal: AbortSignal): Promise<void> {
    journal.undoCovers(
      await (inCopy
        ? endInCopy(services, inCopy, signal)
        : endChange(history, workspace, id, { signal })),
    );
    journal.progress({
      changes_json: await measureTask(history, id, mayShow(workspace, submission.filters)),
    });
  }

  const inCopy = task.copy && { id, copyId: task.copy.copy_id, workspace };
  const adviseApproval = services.advisor.createApprovalAdvisor(
    withoutHostPaths(submission, workspace.workdir),
  );
  let lastAdvice: { requestId: string; advice: ApprovalAdvice | undefined } | undefined;

  const ports: TaskPorts = {
    enterCopy: async () => visit?.entered(),
    leaveCopy: async () => visit?.leave(),
    recordStatus: (status) =>
      status === 'starting' ? journal.starting(row.runtime) : journal.running(),
    recordOutcome(outcome) {
      activity.endEvents();
      journal.ended(outcome);
    },
    recordSettled: () => journal.settled(),

    async snapshot(moment, signal) {
      if (!lease) return;
      if (moment === 'after') return snapshotAfter(signal);
      journal.undoCovers(
        await (inCopy
          ? beginInCopy(services, inCopy, signal)
          : beginChange(history, workspace, { kind: 'task', id, taskId: id }, { signal })),
      );
    },
    launchProvider(report) {
      const prompt = check.feedback();
      const resumeSessionId = store.tasks.get(id).native_session_id ?? undefined;
      if (prompt) provider = linkProvider(services, task, parts, { prompt, resumeSessionId });
      provider.launch(report);
    },
    steerProvider: (text) => provider.steer(text),
    deliverHeld: (texts) => void provider.deliverHeld(texts),
    detachProvider: detach,
    closeProvider: () => provider.close(),
    endProcesses: () => scopes.end(),
    startCheck: check.startCheck,
    compareFiles: check.compareFiles,
    releaseLease: () => lease?.release(),

    async adviseRequest(requestId, signal) {
      const advice = await adviseApproval(
        approval.parse(provider.requests.get(requestId).payload),
        signal,
      );
      if (!signal.aborted) lastAdvice = { requestId, advice };
    },
    showRequest(requestId, expiresInMs) {
      const { kind, payload } = provider.requests.get(requestId);
      const advice = lastAdvice?.requestId === requestId ? lastAdvice.advice : undefined;
      const expiry = timestamp(expiresInMs);
      const expires_at = row.deadline_at && row.deadline_at < expiry ? row.deadline_at : expiry;
      const payload_json = { ...payload, approval_advice: advice };
      journal.requested({ request_id: requestId, kind, expires_at, payload_json }, advice);
    },
    resolveRequest(requestId, resolution) {
      journal.resolved(requestId, resolution);
      provider.requests.answer(requestId, resolution);
    },
    withdrawRequest: (requestId) => journal.withdrawn(requestId),
    expireRequest: (requestId) => journal.expired(requestId, provider.requests.get(requestId).kind),
  };

  return {
    id,
    input: {
      id,
      runtime: row.runtime,
      ports,
      needsCopy: visit !== undefined,
      maxRounds: submission.max_rounds ?? 0,
      timeoutMs: limits.task_timeout_seconds * 1000,
      requestTimeoutMs: limits.interaction_timeout_seconds * 1000,
      idleTimeoutMs: settings.runtimes[row.runtime]?.idleTimeoutMs,
    },
    recovery: {
      endProcesses() {
        detach();
        activity.endEvents();
        // Not awaited: it only frees the adapter's own timers and streams.
        provider.close().catch(() => {});
        return scopes.end();
      },
      snapshot: (signal) => ports.snapshot('after', signal),
      releaseLease() {
        void ports.leaveCopy();
        ports.releaseLease();
      },
      record() {
        journal.endedUnlessOver({ status: 'interrupted', ...FAULTS.crashed });
        journal.settled();
      },
    },
  };
}
