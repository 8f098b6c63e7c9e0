import { setImmediate } from 'node:timers/promises';
import { assertOptions } from '../../bridge/tasks/assert-options.js';
import { createId } from '../../bridge/tasks/ids.js';
import { describeNewTask } from '../../bridge/tasks/new-task.js';
import { chooseIsolation } from '../../bridge/tasks/place-task.js';
import {
  allowedWorkdir,
  assertSameSetting,
  type ResolvedTask,
  resolveTaskIn,
} from '../../bridge/tasks/resolve-task.js';
import { purgeOldTasks } from '../../bridge/tasks/retention.js';
import { findReplay, type Submission, toSubmission } from '../../bridge/tasks/submission.js';
import { ServerFsError } from '../../contract/errors.js';
import type { MethodParams, MethodResult } from '../../contract/methods.js';
import type { TaskRow } from '../../persistence/task-row.js';
import type { Runtime } from '../../runtimes/runtime.js';
import { prepareTask } from '../prepare-task.js';
import { askVersionUnder } from '../probe-job.js';
import { earlierTasksOf, enqueue } from '../queue.js';
import type { Handler, Root } from '../root.js';
import { startTask } from '../start-task.js';
import { waitUntilPacked } from './copies.js';
import { getTask } from './reading.js';
import { assertProfile, findRuntime } from './runtimes.js';

type Receipt = MethodResult<'task.submit'>;

export const submitTask: Handler<'task.submit'> = async (root, params, signal) => {
  const calledAt = performance.now();
  const submission = toSubmission(params);
  purgeOldTasks(root);
  const receipt = replay(root, submission) ?? (await accept(root, submission, params));
  if (params.wait_seconds === 0) {
    const waiting_for = root.store.queue.waitingFor(receipt.task_id);
    return { ...receipt, ...(waiting_for && { waiting_for }) };
  }

  // The time spent on the probe and on Jev counts towards `wait_seconds`.
  const wait_seconds = params.wait_seconds - (performance.now() - calledAt) / 1000;
  const task = await getTask(root, { task_id: receipt.task_id, wait_seconds }, signal);
  return { ...receipt, status: task.status, task };
};

function replay({ store, settings }: Root, submission: Submission): Receipt | undefined {
  const task = findReplay(store, settings.workdirs, submission);
  return task && receiptOf(task, task.status);
}

async function accept(
  root: Root,
  submission: Submission,
  params: MethodParams<'task.submit'>,
): Promise<Receipt> {
  const { settings, store } = root;
  const id = createId('agt');
  const workdir = allowedWorkdir(settings, submission);
  if (params.max_rounds !== undefined && !submission.check)
    throw new ServerFsError('INVALID_REQUEST', 'max_rounds: it needs a check.');
  if (submission.inCopyOf) await waitUntilPacked(root, store.tasks.get(submission.inCopyOf));
  const isQueued = params.queue === true || submission.after !== null;
  const task = isQueued ? undefined : prepareTask(root, id, submission);
  const resolved = task ?? prepareForQueue(root, id, submission, params);
  const runtime = findRuntime(root, submission.runtime);
  const { isolated } = chooseIsolation(root, submission);

  const [probe] = await Promise.all([
    runtime.probe(askVersionUnder(root, runtime.name)),
    root.sandboxes.assertReady(workdir, { ...params, isInCopy: isolated }),
  ]);
  if (!probe.available && probe.missing)
    throw new ServerFsError('AGENT_RUNTIME_UNAVAILABLE', probe.detail);
  assertProfile(runtime, submission.profile, workdir);
  assertEffort(runtime, submission);
  const isContinued = submission.continueFrom !== null;
  const advice = await root.advisor.adviseSubmission(resolved.advised, isContinued);

  // Nothing awaits from here to the start or the queue, so submissions pass one at a time.
  const twin = replay(root, submission);
  if (twin) return twin;
  const row = describeNewTask(settings, {
    id,
    submission,
    resolved,
    runtimeVersion: probe.available ? probe.version : null,
    inFlightRecovery: runtime.capabilities.in_flight_recovery,
    advice,
    ...(isQueued && { queued: { isolated } }),
  });
  function save(): void {
    store.tasks.insert(row);
    if (!advice) return;
    store.events.append(id, 'task.preflight', advice.preflight);
    store.events.append(id, 'task.routing_advice', advice.routing_advice);
  }
  if (task) {
    startTask(root, { ...task, row }, save);
    return { ...receiptOf(row, 'queued'), ...advice };
  }
  enqueue(root, id, params, save);
  // By then it has had its first turn.
  await setImmediate();
  return { ...receiptOf(row, store.tasks.get(id).status), ...advice };
}

/** Refuses now whatever is sure to be refused at the task's turn. It gets no copy until then. */
function prepareForQueue(
  root: Root,
  id: string,
  submission: Submission,
  params: MethodParams<'task.submit'>,
): ResolvedTask {
  const { settings, store, supervisor } = root;
  const workdir = allowedWorkdir(settings, submission);
  const earlier = earlierTasksOf(params).map((each) => store.tasks.get(each));
  const mustWait = earlier.some(({ task_id }) => supervisor.isLive(task_id));
  if (!mustWait) prepareTask(root, id, submission);
  assertOptions(settings, workdir, submission);
  // An earlier task may yet make the folder.
  const { workspace, advised, ...rest } = resolveTaskIn(settings, workdir, {
    ...submission,
    path: '',
  });
  if (submission.continueFrom !== null)
    assertSameSetting(store.tasks.get(submission.continueFrom), submission, workspace);
  return { ...rest, workspace, advised: { ...advised, path: submission.path } };
}

function assertEffort(runtime: Runtime, { effort, model }: Submission): void {
  if (effort === null) return;
  if (runtime.assertEffort) return runtime.assertEffort(effort, model ?? undefined);
  throw new ServerFsError(
    'AGENT_EFFORT_NOT_SUPPORTED',
    `${runtime.name} takes no reasoning effort. Submit without effort.`,
  );
}

const receiptOf = (
  {
    task_id,
    correlation_id,
    idempotency_key,
  }: Pick<TaskRow, 'task_id' | 'correlation_id' | 'idempotency_key'>,
  status: Receipt['status'],
): Receipt => ({ task_id, status, correlation_id, idempotency_key });
