import type { SubmissionAdvice } from '../../bridge/advisor/advisor.js';
import { createId } from '../../bridge/tasks/ids.js';
import { createJournal } from '../../bridge/tasks/journal.js';
import { describeNewTask } from '../../bridge/tasks/new-task.js';
import { resolveTask, sessionToContinue } from '../../bridge/tasks/resolve-task.js';
import { purgeOldTasks } from '../../bridge/tasks/retention.js';
import { findReplay, type Submission, toSubmission } from '../../bridge/tasks/submission.js';
import { ServerFsError } from '../../contract/errors.js';
import type { MethodResult } from '../../contract/methods.js';
import type { TaskRow } from '../../persistence/task-row.js';
import { askVersionUnder } from '../probe-job.js';
import { type Handler, type Root } from '../root.js';
import { type AcceptedTask, createTaskJob } from '../task-job.js';
import { getTask } from './reading.js';
import { findRuntime } from './runtimes.js';

type Receipt = MethodResult<'task.submit'>;

export const submitTask: Handler<'task.submit'> = async (root, params, signal) => {
  const calledAt = performance.now();
  const submission = toSubmission(params);
  purgeOldTasks(root);
  const receipt = replay(root, submission) ?? (await accept(root, submission));
  if (params.wait_seconds === 0) return receipt;

  // The probe and Jev have had their share of the caller's time.
  const wait_seconds = params.wait_seconds - (performance.now() - calledAt) / 1000;
  const task = await getTask(root, { task_id: receipt.task_id, wait_seconds }, signal);
  return { ...receipt, status: task.status, task };
};

function replay({ store, settings }: Root, submission: Submission): Receipt | undefined {
  const task = findReplay(store, settings.workdirs, submission);
  return task && receiptOf(task, task.status);
}

async function accept(root: Root, submission: Submission): Promise<Receipt> {
  const resolved = resolveTask(root.settings, submission);
  const { workspace, advised } = resolved;
  const runtime = findRuntime(root, submission.runtime);
  const earlier =
    submission.continueFrom === null ? undefined : root.store.tasks.get(submission.continueFrom);
  const resumeSessionId = earlier && sessionToContinue(earlier, submission, workspace);

  const probe = await runtime.probe(askVersionUnder(root.supervisor));
  if (!probe.available && probe.missing)
    throw new ServerFsError('AGENT_RUNTIME_UNAVAILABLE', probe.detail);
  // After the probe, since the answer may depend on the version.
  runtime.assertProfile?.(submission.profile);
  const advice = await root.advisor.adviseSubmission(advised, earlier !== undefined);

  // Nothing below awaits, so submissions pass from here to their start one at a time.
  const twin = replay(root, submission);
  if (twin) return twin;
  const runtimeVersion = probe.available ? probe.version : null;
  const row = describeNewTask(root.settings, {
    id: createId('agt'),
    submission,
    resolved,
    runtimeVersion,
    capabilities: runtime.capabilities,
    advice,
  });
  start(root, { ...resolved, row, submission, runtime, resumeSessionId }, advice);
  return { ...receiptOf(row, 'queued'), ...advice };
}

function start(
  root: Root,
  task: Omit<AcceptedTask, 'lease'>,
  advice: SubmissionAdvice | undefined,
): void {
  const { settings, store, supervisor, history } = root;
  const id = task.row.task_id;
  const lease = task.submission.profile === 'review' ? undefined : task.workspace.acquireLease(id);
  try {
    const job = createTaskJob(root, { ...task, lease });
    if (!supervisor.admitTask()) {
      throw new ServerFsError(
        'AGENT_TASK_LIMIT_REACHED',
        `${settings.limits.max_active_tasks} tasks are running, which is the limit. Wait for one to end, or cancel one.`,
      );
    }
    store.commitToDisk(() => {
      store.tasks.insert(task.row);
      if (!advice) return;
      store.events.append(id, 'task.preflight', advice.preflight);
      store.events.append(id, 'task.routing_advice', advice.routing_advice);
    });
    const journal = createJournal(root, id);
    history.follow({ id, machine: 'task', runtime: task.runtime.name }, (statePath) =>
      journal.note(() => store.tasks.setProgress(id, { statePath })),
    );
    supervisor.start('task', job);
  } catch (error) {
    lease?.release();
    throw error;
  }
}

const receiptOf = (
  {
    task_id,
    correlation_id,
    idempotency_key,
  }: Pick<TaskRow, 'task_id' | 'correlation_id' | 'idempotency_key'>,
  status: Receipt['status'],
): Receipt => ({ task_id, status, correlation_id, idempotency_key });
