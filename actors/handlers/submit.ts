import { createId } from '../../bridge/tasks/ids.js';
import { describeNewTask } from '../../bridge/tasks/new-task.js';
import { placeTask } from '../../bridge/tasks/place-task.js';
import { allowedWorkdir, sessionToContinue } from '../../bridge/tasks/resolve-task.js';
import { purgeOldTasks } from '../../bridge/tasks/retention.js';
import { findReplay, type Submission, toSubmission } from '../../bridge/tasks/submission.js';
import { ServerFsError } from '../../contract/errors.js';
import type { MethodParams, MethodResult } from '../../contract/methods.js';
import type { TaskRow } from '../../persistence/task-row.js';
import type { Runtime } from '../../runtimes/runtime.js';
import { askVersionUnder } from '../probe-job.js';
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
  if (params.wait_seconds === 0) return receipt;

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
  const id = createId('agt');
  const workdir = allowedWorkdir(root.settings, submission);
  const earlier =
    submission.continueFrom === null ? undefined : root.store.tasks.get(submission.continueFrom);
  if (submission.inCopyOf) await waitUntilPacked(root, root.store.tasks.get(submission.inCopyOf));
  const resolved = placeTask(root, { id, workdir, submission, earlier });
  const { workspace, advised } = resolved;
  const runtime = findRuntime(root, submission.runtime);
  assertMayAcceptEdits(root, submission);
  const resumeSessionId = earlier && sessionToContinue(earlier, submission, workspace);

  const [probe] = await Promise.all([
    runtime.probe(askVersionUnder(root)),
    root.sandboxes.assertReady(workdir, { ...params, isInCopy: resolved.copy !== undefined }),
  ]);
  if (!probe.available && probe.missing)
    throw new ServerFsError('AGENT_RUNTIME_UNAVAILABLE', probe.detail);
  assertProfile(runtime, submission.profile, workdir);
  assertEffort(runtime, submission);
  const advice = await root.advisor.adviseSubmission(advised, earlier !== undefined);

  // Nothing below awaits, so submissions pass from here to their start one at a time.
  const twin = replay(root, submission);
  if (twin) return twin;
  const runtimeVersion = probe.available ? probe.version : null;
  const row = describeNewTask(root.settings, {
    id,
    submission,
    resolved,
    runtimeVersion,
    inFlightRecovery: runtime.capabilities.in_flight_recovery,
    advice,
  });
  startTask(root, { ...resolved, row, submission, runtime, resumeSessionId }, advice);
  return { ...receiptOf(row, 'queued'), ...advice };
}

function assertEffort(runtime: Runtime, { effort, model }: Submission): void {
  if (effort === null) return;
  if (runtime.assertEffort) return runtime.assertEffort(effort, model ?? undefined);
  throw new ServerFsError(
    'AGENT_EFFORT_NOT_SUPPORTED',
    `${runtime.name} takes no reasoning effort. Submit without effort.`,
  );
}

function assertMayAcceptEdits({ settings }: Root, { acceptEdits, profile }: Submission): void {
  if (!acceptEdits) return;
  if (settings.approvals === 'owner') {
    throw new ServerFsError(
      'OWNER_APPROVAL_REQUIRED',
      'only the owner approves on this server, so accept_edits is refused. Submit without it.',
    );
  }
  if (profile === 'review') {
    throw new ServerFsError(
      'INVALID_REQUEST',
      'accept_edits: a review cannot edit. Leave it out, or pass profile "workspace-write".',
    );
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
