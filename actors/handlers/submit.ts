import { setImmediate } from 'node:timers/promises';
import type { SubmissionAdvice } from '../../bridge/advisor/advisor.js';
import { createId } from '../../bridge/tasks/ids.js';
import { deadlineFromNow, describeNewTask } from '../../bridge/tasks/new-task.js';
import { chooseIsolation } from '../../bridge/tasks/place-task.js';
import { assertSameSetting, withoutHostPaths } from '../../bridge/tasks/resolve-task.js';
import { purgeOldTasks } from '../../bridge/tasks/retention.js';
import {
  earlierTasksOf,
  findReplay,
  type Submission,
  toSubmission,
} from '../../bridge/tasks/submission.js';
import { ServerFsError } from '../../contract/errors.js';
import { workspaceOf } from '../../leases/workspace.js';
import type { TaskRow } from '../../persistence/task-row.js';
import type { Runtime } from '../../runtimes/runtime.js';
import { checkSubmission, prepareTask } from '../accepted-task.js';
import { askVersionUnder } from '../probe-job.js';
import { enqueue } from '../queue.js';
import type { Handler, Root } from '../root.js';
import { startTask } from '../start-task.js';
import { waitUntilPacked } from './copies.js';
import { getTask } from './reading.js';

type Accepted = Pick<TaskRow, 'task_id' | 'status'> & { advice?: SubmissionAdvice | undefined };

export const submitTask: Handler<'task.submit'> = async (root, params, signal) => {
  const { store, settings } = root;
  const calledAt = performance.now();
  const submission = toSubmission(params);
  purgeOldTasks(root);
  const { task_id, status, advice }: Accepted =
    findReplay(store, settings.workdirs, submission) ?? (await accept(root, submission));
  const { correlation_id, idempotency_key } = store.tasks.get(task_id);
  const receipt = { task_id, status, correlation_id, idempotency_key, ...advice };
  if (params.wait_seconds === 0) {
    const waiting_for = store.queue.waitingFor(task_id);
    return { ...receipt, ...(waiting_for && { waiting_for }) };
  }

  // The time spent on the probe and on Jev counts towards `wait_seconds`.
  const wait_seconds = params.wait_seconds - (performance.now() - calledAt) / 1000;
  const task = await getTask(root, { task_id, wait_seconds }, signal);
  return { ...receipt, status: task.status, task };
};

async function accept(root: Root, submission: Submission): Promise<Accepted> {
  const { settings, store, supervisor } = root;
  const { in_copy_of, continue_from_task_id: continued } = submission;
  const id = createId('agt');
  const { workdir, runtime } = checkSubmission(root, submission);
  const earlier = earlierTasksOf(submission).map((each) => store.tasks.get(each));
  const host = earlier.find(({ task_id }) => task_id === in_copy_of);
  if (host?.copy_id) await waitUntilPacked(root, host);

  // Whatever is sure to be refused at a queued task's turn is refused now.
  const isQueued = submission.queue === true || submission.after_task_id !== undefined;
  const mustWait = isQueued && earlier.some(({ task_id }) => supervisor.isLive(task_id));
  const prepared = mustWait ? undefined : prepareTask(root, id, submission);
  const workspace = prepared?.workspace ?? workspaceOf(settings, workdir);
  if (continued) assertSameSetting(store.tasks.get(continued), submission, workspace);
  const { isolated } = chooseIsolation(root, submission);

  const [probe] = await Promise.all([
    runtime.probe(askVersionUnder(root, runtime.name)),
    root.sandboxes.assertReady(workdir, { ...submission, isInCopy: isolated }),
  ]);
  if (!probe.available && probe.missing)
    throw new ServerFsError('AGENT_RUNTIME_UNAVAILABLE', probe.detail);
  assertEffort(runtime, submission);
  const advised = withoutHostPaths(submission, workdir);
  const advice = await root.advisor.adviseSubmission(advised, Boolean(continued));

  // Nothing awaits from here to the start or the queue, so submissions pass one at a time.
  const twin = findReplay(store, settings.workdirs, submission);
  if (twin) return twin;
  const task = isQueued ? undefined : prepared;
  const row = describeNewTask(settings, {
    id,
    submission,
    workspace,
    isolated,
    advice,
    runtime: {
      version: probe.available ? probe.version : null,
      in_flight_recovery: runtime.capabilities.in_flight_recovery,
    },
    deadline_at: task ? deadlineFromNow(settings) : null,
    copy_id: task?.copy?.copy_id ?? null,
  });
  function save(): void {
    store.tasks.insert(row);
    if (!advice) return;
    store.events.append(id, 'task.preflight', advice.preflight);
    store.events.append(id, 'task.routing_advice', advice.routing_advice);
  }
  if (task) {
    startTask(root, { ...task, row }, save);
    return { task_id: id, status: 'queued', advice };
  }
  enqueue(root, id, submission, save);
  // By then it has had its first turn.
  await setImmediate();
  return { ...store.tasks.get(id), advice };
}

function assertEffort(runtime: Runtime, { effort, model }: Submission): void {
  if (!effort) return;
  if (runtime.assertEffort) return runtime.assertEffort(effort, model ?? undefined);
  throw new ServerFsError(
    'AGENT_EFFORT_NOT_SUPPORTED',
    `${runtime.name} takes no reasoning effort. Submit without effort.`,
  );
}
